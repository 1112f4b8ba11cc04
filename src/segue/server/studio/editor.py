"""The Flow page's endpoints: checking, saving and comparing agents as YAML text."""

import asyncio
from difflib import SequenceMatcher

from fastapi import APIRouter
from pydantic import BaseModel, Field

from segue.agent.problems import Problem, errors_in
from segue.agent.schema import Schema, Text, Whole
from segue.errors import SegueError
from segue.formats.document import MAX_BYTES
from segue.formats.to_yaml import as_yaml
from segue.registry.definition import Definition, Invalid
from segue.review import review
from segue.server.errors import ApiError
from segue.server.http.dependencies import Admin, Reader, TheRuntime
from segue.server.runtime import Runtime
from segue.server.studio import edits, examples, importing
from segue.server.studio.preview import Finding, Preview, findings, parse, read, read_stored
from segue.store.columns import dumps
from segue.store.definitions import Record

MAX_COMPARED_LINES = 10_000

router = APIRouter(prefix="/studio/api")


class Source(Schema):
    text: str
    name: str = "agent"
    """Used if the document has no name."""


class Check(Source):
    agent_id: str = ""
    edit: edits.Edit | None = None


class Files(Schema):
    files: tuple[importing.File, ...] = Field(min_length=1, max_length=importing.MAX_FILES)


class Save(Schema):
    text: str
    revision: Whole


class Copy(Schema):
    name: Text


class Pair(Schema):
    before: str
    after: str


class Draft(BaseModel):
    id: str
    name: str
    draft_name: str
    revision: int
    published_version: int | None
    published: bool
    """The draft is the same as the live version."""
    reading: Preview


class Hunk(BaseModel):
    same: bool
    before: list[str]
    after: list[str]


@router.post("/check")
async def check(_: Admin, runtime: TheRuntime, body: Check) -> Preview:
    """Read the text, after making any edit to it. Nothing is saved."""
    text = body.text
    if body.edit:
        definition, _document = await parse(text)
        if definition.format != "native":
            raise Invalid("The forms edit only agents in the native format.")
        compiled = await runtime.registry.compiler.compile(definition, body.name)
        edits.apply(body.edit, definition.document, compiled.agent)
        edited = await asyncio.to_thread(definition.laid_out_as, definition.text)
        if len((edited.text or dumps(edited.document)).encode()) > MAX_BYTES:
            raise Invalid(f"That would take the agent past its limit of {MAX_BYTES:,} bytes.")
        if edited.text is None:
            raise Invalid("The forms cannot make that change to this text. Edit it as YAML.")
        text = edited.text
    return await read(runtime.registry, text, body.name, body.agent_id)


@router.post("/review")
async def review_design(_: Admin, runtime: TheRuntime, body: Source) -> list[Finding]:
    """Separate from `check`, since encoding the conditions is too slow for every keystroke."""
    return await _review(runtime, body)


@router.get("/agents/{agent_id}/review")
async def review_draft(_: Reader, runtime: TheRuntime, agent_id: str) -> list[Finding]:
    record = await runtime.store.agents.get(agent_id)
    text = await asyncio.to_thread(Definition.load(record.draft).as_text)
    return await _review(runtime, Source(text=text, name=record.name))


async def _review(runtime: Runtime, body: Source) -> list[Finding]:
    definition, document = await parse(body.text)
    compiled = await runtime.registry.compiler.compile(definition, body.name)
    if errors_in(compiled.problems):
        return []
    try:
        found = await asyncio.to_thread(review, compiled.agent, runtime.shared.router.encoder)
    except SegueError as error:
        found = await asyncio.to_thread(review, compiled.agent, None)
        found.append(Problem((), f"the wording was not reviewed. {error}", "warning"))
    return findings(found, document)


@router.post("/agents", status_code=201)
async def create(_: Admin, runtime: TheRuntime, body: Source) -> Draft:
    definition, _document = await parse(body.text)
    return await _draft(runtime, await runtime.registry.create(definition, body.name))


@router.post("/import")
async def translate_files(_: Admin, body: Files) -> importing.Imported:
    """The text to create an agent from, and what a translation lost. Nothing is saved."""
    return await asyncio.to_thread(importing.read_files, body.files)


@router.post("/document")
async def read_document(_: Admin, body: importing.File) -> Source:
    """The text of a knowledge file."""
    return Source(text=await asyncio.to_thread(importing.text_of, body), name=body.name)


@router.get("/examples")
async def list_examples(_: Reader) -> list[str]:
    return await asyncio.to_thread(lambda: sorted(examples.paths()))


@router.get("/examples/{name}")
async def get_example(_: Reader, name: str) -> importing.Imported:
    return await asyncio.to_thread(examples.read, name)


@router.get("/agents/{agent_id}")
async def get_draft(_: Reader, runtime: TheRuntime, agent_id: str) -> Draft:
    return await _draft(runtime, await runtime.store.agents.get(agent_id))


@router.put("/agents/{agent_id}")
async def save(_: Admin, runtime: TheRuntime, agent_id: str, body: Save) -> Draft:
    definition, _document = await parse(body.text)
    record = await runtime.registry.edit(agent_id, lambda old: definition, body.revision)
    return await _draft(runtime, record)


@router.get("/agents/{agent_id}/versions/{number}")
async def get_version(_: Reader, runtime: TheRuntime, agent_id: str, number: int) -> Preview:
    version = await runtime.store.agents.version(agent_id, number)
    name = version.notes["name"]
    return await read_stored(runtime.registry, version.source, name, version.definition_id)


@router.get("/agents/{agent_id}/drafts/{revision}")
async def get_replaced(_: Reader, runtime: TheRuntime, agent_id: str, revision: int) -> Source:
    draft = Definition.load(await runtime.store.agents.replaced_draft(agent_id, revision))
    return Source(text=await asyncio.to_thread(draft.as_text))


@router.post("/agents/{agent_id}/copy", status_code=201)
async def copy_as_native(_: Admin, runtime: TheRuntime, agent_id: str, body: Copy) -> Draft:
    """A new agent that runs as this draft does, with its stored tools written in."""
    compiled = await runtime.registry.validate(agent_id)
    if errors_in(compiled.problems):
        raise Invalid("The draft cannot be converted", compiled.problems)
    text = await asyncio.to_thread(as_yaml, compiled.agent.model_copy(update={"name": body.name}))
    definition, _document = await parse(text)
    return await _draft(runtime, await runtime.registry.create(definition))


@router.post("/diff")
async def compare(_: Reader, body: Pair) -> list[Hunk]:
    old, new = body.before.splitlines(), body.after.splitlines()
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        raise ApiError(413, f"Texts of more than {MAX_COMPARED_LINES:,} lines are not compared.")
    runs = await asyncio.to_thread(lambda: SequenceMatcher(None, old, new).get_opcodes())
    return [Hunk(same=op == "equal", before=old[a:b], after=new[c:d]) for op, a, b, c, d in runs]


async def _draft(runtime: Runtime, record: Record) -> Draft:
    reading = await read_stored(runtime.registry, record.draft, record.name, record.id)
    live = None
    if number := record.published_version:
        version = await runtime.store.agents.version(record.id, number)
        live = await asyncio.to_thread(Definition.load(version.source).as_text)
    return Draft(
        id=record.id,
        name=record.name,
        draft_name=record.draft_name,
        revision=record.revision,
        published_version=number,
        published=live == reading.text,
        reading=reading,
    )
