"""From a client's session and response options to the engine's inputs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from segue.agent.model import AudioFormat, TurnDetection, Voice
from segue.agent.rules import schema_fault
from segue.call import inputs
from segue.call.events import Refusal, SessionUpdated
from segue.call.log import NO_LIMIT, Overrides
from segue.call.ports import ToolSpec
from segue.call.prompt.view import merge
from segue.formats.foundry import audio as foundry_audio
from segue.formats.foundry.audio_schema import Format
from segue.server.transports.realtime import client_events

Asked = TypeVar("Asked", bound=client_events.Options)

_NOT_HONOURED = (
    "parallel_tool_calls",
    "prompt",
    "interim_response",
    "include",
    "tracing",
    "truncation",
    "audio.input.noise_reduction",
    "audio.input.echo_cancellation",
    "avatar",
    "animation",
    "greeting",
    *(f"audio.input.transcription.{key}" for key in foundry_audio.UNUSED_TRANSCRIPTION_KEYS),
    *(f"audio.input.turn_detection.{key}" for key in foundry_audio.UNUSED_TURN_KEYS),
    *(f"audio.output.{key}" for key in foundry_audio.UNUSED_VOICE_KEYS),
    *(f"audio.output.voice.{key}" for key in foundry_audio.UNUSED_NAMED_VOICE_KEYS),
    "audio.output.output_audio_timestamp_types",
)


def ignored(options: client_events.Options) -> Iterator[str]:
    """The keys that are set but have no effect."""
    for path in _NOT_HONOURED:
        value: object = options
        for key in path.split("."):
            value = getattr(value, key, None)
        if value and (path, value) != ("truncation", "auto"):
            yield path
    if (turns := options.audio.input.turn_detection) and turns.auto_truncate is False:
        yield "audio.input.turn_detection.auto_truncate"
    if options.metadata and isinstance(options, client_events.SessionOptions):
        yield "metadata"


def without_no_ops(options: Asked, now: SessionUpdated) -> Asked:
    """Stock clients send no tools and no limit as a matter of course, which a call token may."""
    tools, limit = options.tools or None, _max_output_tokens(options, now)
    return options.model_copy(update={"tools": tools, "max_output_tokens": limit})


def without_default_speed(options: Asked, now: SessionUpdated) -> Asked:
    """A speed of 1 is a change only if the client has set a voice or a speed before."""
    if options.audio.output.speed != 1 or now.overrides.voice:
        return options
    output = options.audio.output.model_copy(update={"speed": None})
    return options.model_copy(update={"audio": options.audio.model_copy(update={"output": output})})


def configure(
    options: client_events.SessionOptions,
    now: SessionUpdated,
    may_transcribe_with: Callable[[str], bool],
) -> inputs.Configure:
    changes: dict[str, object] = {}
    for side in ("input", "output"):
        if form := getattr(options.audio, side).format:
            changes[side] = _format(form, f"session.audio.{side}.format.rate")
    if "turn_detection" in options.audio.input.model_fields_set:
        turns = options.audio.input.turn_detection
        changes["turn_detection"] = turns and _turn_detection(turns)
    if options.output_modalities:
        changes["speak"] = "audio" in options.output_modalities
    overrides = merge(now.overrides, _overrides(options, now, "session"))
    if (heard := options.audio.input.transcription) and heard.model:
        overrides = replace(overrides, transcriber_allowed=may_transcribe_with(heard.model))
    return inputs.Configure(now.audio.model_copy(update=changes), overrides)


def request(options: client_events.ResponseOptions, now: SessionUpdated) -> inputs.CreateResponse:
    if options.conversation != "auto" or options.input is not None:
        key = "response.input" if options.conversation == "auto" else "response.conversation"
        raise Refusal(
            "unsupported_parameter", f"{key}: out-of-band responses are not supported", key
        )
    if options.pre_generated_assistant_message is not None:
        key = "response.pre_generated_assistant_message"
        raise Refusal("unsupported_parameter", f"{key}: is not supported; use a `say` step", key)
    form, key = options.audio.output.format, "response.audio.output.format"
    if form and _format(form, f"{key}.rate") != now.audio.output:
        raise Refusal("unsupported_parameter", f"{key}: set the format with session.update", key)
    speak = "audio" in options.output_modalities if options.output_modalities else None
    return inputs.CreateResponse(_overrides(options, now, "response"), speak, options.metadata)


def _overrides(options: client_events.Options, now: SessionUpdated, param: str) -> Overrides:
    output, heard = options.audio.output, options.audio.input.transcription
    voice = None
    if output.voice or output.speed:
        before = now.overrides.voice
        name = output.voice.name if output.voice else before and before.name
        speed = (before or now.active.agent.voice or Voice()).speed
        voice = Voice(name=name, speed=output.speed or speed)
    choice = options.tool_choice
    return Overrides(
        instructions=options.instructions,
        voice=voice,
        tools=None if options.tools is None else _tools(options.tools, param),
        tool_choice=(choice.name or choice.type) if choice else None,
        temperature=options.temperature,
        max_output_tokens=_max_output_tokens(options, now),
        reasoning_effort=options.reasoning.effort,
        transcriber=heard.model if heard else None,
        transcriber_prompt=heard.prompt if heard else None,
        language=heard.language if heard else None,
        keywords=_keywords(heard) if heard else None,
    )


def _keywords(heard: client_events.Transcription) -> tuple[str, ...] | None:
    if heard.keywords is None and heard.phrase_list is None:
        return None
    return (*(heard.keywords or ()), *(heard.phrase_list or ()))


def _turn_detection(asked: client_events.TurnDetection) -> TurnDetection:
    given = asked.model_dump(include=set(TurnDetection.model_fields), exclude_unset=True)
    return TurnDetection.model_validate(given | {"type": foundry_audio.turn_type(asked.type)})


def _max_output_tokens(options: client_events.Options, now: SessionUpdated) -> int | None:
    """`"inf"` is a change only if a client has set a limit, so a call token may send it."""
    if options.max_output_tokens == NO_LIMIT and not now.overrides.max_output_tokens:
        return None
    return options.max_output_tokens


def _tools(tools: tuple[client_events.FunctionTool, ...], param: str) -> tuple[ToolSpec, ...]:
    specs: dict[str, ToolSpec] = {}
    for index, tool in enumerate(tools):
        place = f"{param}.tools[{index}]"
        parameters = tool.parameters or {"type": "object", "properties": {}}
        if fault := schema_fault(parameters):
            raise Refusal("invalid_value", f"{place}.parameters: {fault}", f"{place}.parameters")
        if tool.name in specs:
            raise Refusal("invalid_value", f"{place}.name: is used twice", f"{place}.name")
        specs[tool.name] = ToolSpec(tool.name, tool.description, parameters)
    return tuple(specs.values())


def _format(form: Format, param: str) -> AudioFormat:
    if form.type != "audio/pcm":
        return AudioFormat.model_validate(form.type.removeprefix("audio/"))
    if form.rate is not None and not 8000 <= form.rate <= 48000:
        raise Refusal("invalid_value", f"{param}: should be from 8000 to 48000", param)
    return AudioFormat(rate=form.rate or 24000)
