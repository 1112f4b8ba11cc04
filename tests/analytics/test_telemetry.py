import asyncio
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from segue.server.telemetry import logs, metrics
from tests.analytics.shop import dial, whole_call
from tests.call.sim import desk
from tests.providers.fake_service import calls, fails


@pytest.fixture
def collector():
    """An OTLP/HTTP receiver on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.bodies.append(body)
            server.key = self.headers["x-key"]
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                server.spans += [span for scope in resource.scope_spans for span in scope.spans]
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.spans = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1/traces"
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


async def scrape(server):
    text = (await server.http("GET", "/metrics")).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]

    def total(name, **labels):
        named = [s for s in samples if s.name == f"segue_{name}"]
        return sum(s.value for s in named if labels.items() <= s.labels.items())

    return text, total


@pytest.mark.parametrize("content", [False, True])
async def test_a_resumed_call_is_one_trace_of_stages_turns_and_tools(open_shop, collector, content):
    traces = {"url": collector.url, "headers": {"x-key": "k"}, "content": content}
    shop = await open_shop(traces=traces)
    id = await whole_call(shop, "I said this", ">cart", "!missing")
    await (await (await dial(shop, resume=id)).say(">pay", "card 4111-1111")).hang_up()
    await shop.hosted.runtime.telemetry.aclose()

    spans = {span.span_id: span for span in collector.spans}
    tree = [
        (spans[span.parent_span_id].name if span.parent_span_id else None, span.name)
        for span in sorted(collector.spans, key=lambda span: span.start_time_unix_nano)
        if span.name != "response"
    ]
    assert sorted(tree, key=str) == sorted(
        [
            *[(None, "call"), ("call", "stage cart")] * 2,
            *[("call", "stage front"), ("call", "stage pay"), ("stage pay", "turn")],
            *[("stage front", "turn"), ("stage cart", "turn")] * 2,
            *[
                ("stage front", "handoff"),
                ("stage cart", "handoff"),
                ("stage cart", "tool missing"),
            ],
        ],
        key=str,
    )
    assert len({span.trace_id for span in collector.spans}) == 1
    assert all(span.start_time_unix_nano <= span.end_time_unix_nano for span in collector.spans)
    sent = b"".join(collector.bodies)
    assert (b"I said this" in sent, b"4111-1111" in sent, collector.key) == (content, False, "k")


async def test_spans_carry_the_standard_attributes_and_no_content(serve, fake, collector):
    agent = desk(channel="text", greeting="Welcome.")
    agent["stages"]["billing"] |= {"model": "big", "private": True}
    server = await serve(
        agent, warm=False, predict=False, traces={"url": collector.url, "content": True}
    )
    call = await server.call()
    await call.greeted()
    fake.chat += [calls("handoff_to_billing"), calls("charge", id="c2")]
    await call.write("My bill.")
    await call.until("response.function_call_arguments.done")
    result = {"type": "function_call_output", "call_id": "c2", "output": "Card 4111 is charged."}
    await call.send("conversation.item.create", item=result)
    await call.send("response.create")
    await call.answer()
    await server.hang_up(call)
    await server.hosted.runtime.telemetry.aclose()

    def standard(name):
        spans = sorted(collector.spans, key=lambda span: span.end_time_unix_nano)
        return [
            {
                each.key.removeprefix("gen_ai."): getattr(
                    each.value, each.value.WhichOneof("value")
                )
                for each in span.attributes
                if each.key.startswith("gen_ai.")
            }
            for span in spans
            if span.name == name
        ]

    every = {"conversation.id": call.events[0]["conversation_id"]}
    greeting, *written = standard("response")
    assert greeting == every
    assert [each["request.model"] for each in written] == ["m", "big", "big"]
    assert written[-1] == every | {
        "operation.name": "chat",
        "request.model": "big",
        "response.id": call.events[-1]["response"]["id"],
        "usage.input_tokens": 10,
        "usage.output_tokens": 5,
        "usage.cache_read.input_tokens": 0,
    }
    tool = {"tool.name": "charge", "tool.call.id": "c2", "tool.type": "function"}
    assert standard("tool charge") == [every | tool | {"operation.name": "execute_tool"}]
    named = {"operation.name": "invoke_agent", "agent.name": "desk", "agent.version": "1"}
    assert standard("stage billing") == [every | named]
    assert b"4111 is" not in b"".join(collector.bodies)


async def test_metrics_count_what_happened(shop):
    await whole_call(shop, ">cart", "!made_up")
    sent_off = await dial(shop)
    await sent_off.write("!bye")
    await sent_off.over()
    failing = await dial(shop)
    await failing.write("crash")
    assert (await failing.client.response())["status"] == "failed"
    text, total = await scrape(shop)
    assert total("live_calls") == 1
    assert total("calls_started_total", agent="shop", type="socket") == 3
    assert [total("calls_ended_total", reason=each) for each in ("hung_up", "ended")] == [1, 1]
    assert total("handoffs_total", stage="front", decider="model", status="completed") == 1
    assert total("tool_calls_total", tool="bye", status="ok") == 1
    assert total("tool_calls_total", tool="(other)", status="error") == 1
    assert total("turn_wait_seconds_count", stage="cart") == 1
    assert total("tokens_total", stage="cart", kind="input") == 30
    assert total("provider_failures_total", kind="response") == 1
    assert "made_up" not in text


async def test_a_summarys_tokens_are_counted_as_the_timeline_counts_them(serve, fake):
    steps = [{"handoff": {"to": "billing", "context": "summary"}}]
    agent = desk(channel="text", tools={"lookup": {"steps": steps}, "charge": {}})
    server = await serve(agent, warm=False, predict=False)
    fake.chat.append(calls("lookup"))
    call = await server.call()
    await call.write("My bill.")
    await call.answer()
    path = f"/v1/calls/{await server.hang_up(call)}"
    assert "TokensSpent" in [entry["kind"] for entry in (await server.api("GET", path))["log"]]
    _, total = await scrape(server)
    for stay in (await server.api("GET", f"{path}/timeline"))["stages"]:
        for kind, count in stay["tokens"].items():
            assert total("tokens_total", stage=stay["stage"], kind=kind) == count


async def test_a_failed_transcription_is_counted(serve, fake):
    server = await serve(desk(), warm=False)
    fake.defaults["transcriptions"] = lambda _: fails(400)
    call = await server.call()
    await call.speak()
    await call.until("conversation.item.input_audio_transcription.failed")
    assert (await scrape(server))[1]("provider_failures_total", kind="transcription") == 1


async def test_label_sets_stop_growing(shop, monkeypatch):
    monkeypatch.setattr(metrics, "MAX_SERIES", 1)
    await whole_call(shop, ">cart", ">pay", ">done")
    _, total = await scrape(shop)
    assert [total("handoffs_total", stage=each) for each in ("front", "(other)")] == [1, 2]


async def test_json_logs_name_the_call_and_its_stage(shop, caplog):
    caplog.set_level(logging.INFO, "segue")
    caplog.handler.setFormatter(logs.JsonFormatter())
    caller = await (await dial(shop)).say("I said this", ">cart")

    async def complain():
        logging.getLogger("segue.providers").warning("Slow.\nVery.")

    await asyncio.create_task(complain(), name=f"{caller.id}:job")
    await complain()
    await caller.write("crash")
    await caller.client.response()
    await caller.hang_up()
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    lines = [line for line in lines if line["logger"].startswith("segue")]
    assert [(each.get("event"), each.get("call_id"), each.get("stage")) for each in lines] == [
        ("call_started", caller.id, "front"),
        ("stage_entered", caller.id, "cart"),
        (None, caller.id, "cart"),
        (None, None, None),
        (None, caller.id, "cart"),
        ("call_ended", caller.id, "cart"),
    ]
    assert "I said this" not in caplog.text
