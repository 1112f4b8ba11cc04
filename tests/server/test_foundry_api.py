"""Microsoft's own client, over TLS, with a credential that only holds the key."""

import asyncio
import ssl

import pytest
from azure.ai.projects import aio, models
from azure.core import exceptions
from azure.core.credentials import AccessToken

from segue.errors import SegueError
from segue.formats.document import read_document
from segue.server.process import tls
from segue.settings import Settings
from tests.providers.fake_service import calls, says
from tests.server.client import DATA, KEY

GARAGE = read_document(DATA / "garage.foundry.yaml").data
PLAIN = {"kind": "voice", "model_type": "managed", "model": "m", "output_modalities": ["text"]}


class Credential:
    def __init__(self, key):
        self._key = key

    async def get_token(self, *_, **__):
        return AccessToken(self._key, 2**31 - 1)


def client_of(server, key=KEY):
    url, authority = f"{server.url}/api/projects/demo", str(server.hosted.authority)
    return aio.AIProjectClient(
        url, Credential(key), connection_verify=authority, allow_preview=True
    )


@pytest.fixture
async def server(serve):
    return await serve(tls=True, predict=False)


@pytest.fixture
async def client(server):
    async with client_of(server) as opened:
        yield opened


@pytest.fixture
def dial(server, client):
    trust = ssl.create_default_context(cafile=server.hosted.authority)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    realtime = client.voice_agents.realtime
    return lambda name, **options: realtime.connect(agent_name=name, ssl=trust, **options)


async def create(client, name, definition=PLAIN, **more):
    return await client.agents.create_version(name, body={"definition": definition, **more})


async def until(socket, kind):
    async with asyncio.timeout(120):
        while (event := await socket.recv())["type"] != kind:
            assert event["type"] != "error", event
    return event


async def say(socket, text):
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    await socket.send({"type": "conversation.item.create", "item": item})
    await socket.send({"type": "response.create"})


async def test_agents_and_versions(client):
    agents = client.agents
    first = await create(client, "garage", GARAGE, description="One", metadata={"a": "b"})
    assert (first.version, first.description, first.metadata) == ("1", "One", {"a": "b"})
    assert isinstance(first.definition, models.VoiceAgentDefinition)
    assert first.as_dict()["definition"] == {**GARAGE, "sub_protocol": "realtime"}
    await create(client, "garage", first.as_dict()["definition"])
    await create(client, "garage", draft=True)

    async def numbers(**options):
        return [each.version async for each in agents.list_versions("garage", limit=1, **options)]

    assert (await agents.get("garage")).versions.latest.version == "2"
    assert await numbers() == ["2", "1"]
    assert await numbers(order="asc", include_drafts=True) == ["1", "2", "3"]
    assert (await agents.delete_version("garage", "2")).deleted
    assert (await agents.get("garage")).versions.latest.version == "1"
    assert (await create(client, "garage")).version == "4"
    for name in "abc":
        await create(client, name)
    assert [each async for each in agents.list(kind="prompt")] == []
    deleted = [(await agents.delete(each.name)).name async for each in agents.list(limit=2)]
    assert deleted == ["c", "b", "a", "garage"]


async def test_errors_have_their_types(server, client):
    await create(client, "garage")
    with pytest.raises(exceptions.ResourceNotFoundError, match="no agent 'none'"):
        await client.agents.get("none")
    with pytest.raises(exceptions.ResourceNotFoundError):
        await client.agents.get_version("garage", "2")
    with pytest.raises(exceptions.HttpResponseError, match="did you mean 'model'") as refused:
        await create(client, "garage", {**PLAIN, "modle": "m"})
    assert (refused.value.status_code, refused.value.error.code) == (400, "invalid_request")
    with pytest.raises(exceptions.HttpResponseError, match="letters, digits and hyphens"):
        await create(client, "no_underscores")
    async with client_of(server, "wrong") as stranger:
        with pytest.raises(exceptions.ClientAuthenticationError):
            await stranger.agents.get("garage")


async def test_inputs_and_a_version_override(client, dial):
    for word in ("Hello", "Welcome"):
        greeting = {"type": "template", "text": word + ", {{who}}."}
        inputs = {"who": {"required": True, "schema": {"type": "string"}}}
        await create(client, "desk", {**PLAIN, "greeting": greeting, "structured_inputs": inputs})
    for query, expected in [
        ({}, "Welcome, Ada."),
        ({"x-agent-version-override": "1"}, "Hello, Ada."),
    ]:
        async with dial("desk", structured_inputs={"who": "Ada"}, extra_query=query) as socket:
            assert (await until(socket, "response.output_text.done"))["text"] == expected
    with pytest.raises(Exception, match="400"):
        async with dial("desk"):
            pass
    assert [each async for each in client.voice_agents.conversations.list("desk")] == []


async def test_a_stored_conversation_is_resumed_and_read_back(server, client, dial, fake):
    await create(client, "garage", {**GARAGE, "output_modalities": ["text"], "store": True})
    async with dial("garage") as socket:
        opened = await until(socket, "session.created")
        fake.chat += [calls("handoff", {"route": "to_repairs"}), says("What broke?")]
        await say(socket, "My car.")
        await until(socket, "session.handoff.completed")
        await until(socket, "response.done")
    async with dial("garage", agent_session_id=opened["session"]["id"]) as socket:
        session = (await until(socket, "session.updated"))["session"]
        assert session["handoff"]["active_node_id"] == "repairs"
    async with dial("garage", extra_query={"store": "false"}) as socket:
        await until(socket, "session.created")
    stored, id = client.voice_agents.conversations, opened["conversation_id"]
    assert [each.id async for each in stored.list("garage")] == [id]
    assert (await stored.get("garage", id)).usage.total_tokens == 30
    await asyncio.gather(
        *(line.closed.wait() for line in server.hosted.runtime.calls.live.values())
    )
    assert [call.recorded for call in await server.hosted.runtime.store.calls.page(5)] == [
        False,
        True,
    ]
    assert (await stored.get_audio("garage", id)).channels == 2
    items = [each async for each in stored.list_items("garage", id, limit=1, order="asc")]
    assert [item["content"][0]["text"] for item in items] == ["My car.", "What broke?"]
    assert (await stored.get_item("garage", id, items[0]["id"]))["role"] == "user"
    last, _ = [each async for each in stored.list_responses("garage", id)]
    assert [item["id"] for item in last.output] == [items[1]["id"]]
    await stored.delete("garage", id)
    with pytest.raises(exceptions.ResourceNotFoundError):
        await stored.get("garage", id)


async def test_no_session_ticket_is_sent_to_race_a_threaded_client_s_first_request(server):
    trust = ssl.create_default_context(cafile=server.hosted.authority)
    reader, writer = await asyncio.open_connection(
        "127.0.0.1", server.url.split(":")[-1], ssl=trust
    )
    writer.write(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"
    connection = writer.get_extra_info("ssl_object")
    assert (connection.version(), connection.session.has_ticket) == ("TLSv1.3", False)
    writer.close()


async def test_the_authority_is_kept_and_an_operator_s_certificate_is_used(serve, tmp_path):
    made = tls.chain(Settings(tls=True, data_dir=tmp_path / "own"))
    authority = made.authority.read_bytes()
    assert (
        tls.chain(Settings(tls=True, data_dir=tmp_path / "own")).authority.read_bytes() == authority
    )
    assert made.certificate.stat().st_mode & 0o077 == 0
    server = await serve(tls_cert=made.certificate, warm=False)
    trust = ssl.create_default_context(cafile=made.authority)
    _, writer = await asyncio.open_connection("127.0.0.1", server.url.split(":")[-1], ssl=trust)
    writer.close()
    with pytest.raises(SegueError, match="not a PEM certificate with its own"):
        tls.chain(Settings(tls_cert=made.authority))
