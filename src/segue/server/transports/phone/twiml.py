"""Instructions for the carrier, in what Twilio's TwiML and Telnyx's TeXML share."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from starlette.responses import Response

from segue.languages.tags import code_of
from segue.server.transports.phone.carrier import Carrier
from segue.store.calls import CallRow

MAX_SAY_CHARACTERS = 4000
KEY_WAIT_S = 6
LOCALES = {"de": "de-DE", "es": "es-ES", "fr": "fr-FR", "it": "it-IT", "pt": "pt-BR"}
"""The carrier's voice for each language with stock lines. Its default is English."""

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def reply(*verbs: Element) -> Response:
    root = Element("Response")
    root.extend(verbs)
    return Response(tostring(root, "UTF-8", xml_declaration=True), media_type="text/xml")


def say(carrier: Carrier, text: str, language: str | None) -> Element:
    locale = LOCALES.get(code_of(language))
    voice = {"language": locale, **carrier.foreign_voice} if locale else {}
    return _verb("Say", _NOT_XML.sub(" ", text[:MAX_SAY_CHARACTERS]), **voice)


def gather_key(url: str, prompt: Element) -> Element:
    """The carrier asks `url` about the first key. With none, it goes on to the next verb."""
    verb = Element("Gather", action=url, method="POST", numDigits="1", timeout=str(KEY_WAIT_S))
    verb.append(prompt)
    return verb


def pause(seconds: int) -> list[Element]:
    return [Element("Pause", length=str(seconds))] if seconds else []


def hang_up() -> Element:
    return Element("Hangup")


def redirect(url: str) -> Element:
    return _verb("Redirect", url, method="POST")


def connect(carrier: Carrier, call: CallRow) -> Element:
    """The verb after this one runs when the stream closes, if the caller is still there."""
    verb = Element("Connect")
    stream = SubElement(
        verb, "Stream", {"url": carrier.stream_url(call), **carrier.stream_attributes}
    )
    SubElement(stream, "Parameter", name="ticket", value=carrier.ticket(call))
    return verb


def dial(
    to: str,
    timeout_s: int,
    caller_id: str | None,
    *,
    over: str = "",
    answered: str = "",
    brief: str = "",
) -> Element:
    """The carrier asks `over` what to do after the attempt.

    On pick-up it tells `answered`, or performs `brief` for the person before it joins the two.
    """
    verb, number = Element("Dial", timeout=str(timeout_s)), _verb("Number", to)
    verb.append(number)
    if caller_id:
        verb.set("callerId", caller_id)
    if over:
        verb.attrib |= {"action": over, "method": "POST"}
    if brief:
        number.attrib |= {"url": brief, "method": "POST"}
    elif answered:
        number.attrib |= {"statusCallback": answered, "statusCallbackEvent": "answered"}
    return verb


def _verb(tag: str, text: str, **attributes: str) -> Element:
    verb = Element(tag, attributes)
    verb.text = text
    return verb
