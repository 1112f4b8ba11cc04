"""Instructions for the carrier."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from starlette.responses import Response

MAX_SAY_CHARACTERS = 4000

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def reply(*verbs: Element) -> Response:
    root = Element("Response")
    root.extend(verbs)
    return Response(tostring(root, "UTF-8", xml_declaration=True), media_type="text/xml")


def say(text: str) -> Element:
    return _verb("Say", _NOT_XML.sub(" ", text[:MAX_SAY_CHARACTERS]))


def pause(seconds: int) -> list[Element]:
    return [Element("Pause", length=str(seconds))] if seconds else []


def hang_up() -> Element:
    return Element("Hangup")


def redirect(url: str) -> Element:
    return _verb("Redirect", url, method="POST")


def connect(url: str, ticket: str) -> Element:
    """The verb after this one runs when the stream closes, if the caller is still there."""
    verb = Element("Connect")
    SubElement(SubElement(verb, "Stream", url=url), "Parameter", name="ticket", value=ticket)
    return verb


def dial(
    to: str, timeout_s: int, caller_id: str | None, *, over: str | None = None, answered: str = ""
) -> Element:
    """The carrier calls `answered` on pick-up, and asks `over` what to do after the attempt."""
    verb, number = Element("Dial", timeout=str(timeout_s)), _verb("Number", to)
    verb.append(number)
    if caller_id:
        verb.set("callerId", caller_id)
    if over:
        verb.attrib |= {"action": over, "method": "POST"}
        number.attrib |= {"statusCallback": answered, "statusCallbackEvent": "answered"}
    return verb


def _verb(tag: str, text: str, **attributes: str) -> Element:
    verb = Element(tag, attributes)
    verb.text = text
    return verb
