"""What a Realtime client is shown of an agent that has lines for each language."""


async def test_a_routes_announcement_is_shown_in_the_calls_language(serve):
    route = {"to": "back", "when": "A bill.", "announce": {"en": "One moment.", "es": "Ya va."}}
    stages = {"front": {"routes": [route]}, "back": {}}
    server = await serve({"languages": ["en", "es"], "stages": stages}, predict=False)
    call = await server.call(text=True)
    await call.write("Hola, buenas tardes, tengo una pregunta.")
    await call.answer()
    edges = [each["session"]["handoff"]["edges"][0] for each in call.of("session.updated")]
    assert (edges[0]["transfer_message"], edges[-1]["transfer_message"]) == (
        "One moment.",
        "Ya va.",
    )


async def test_the_timeline_shows_a_change_of_language(serve):
    server = await serve({"languages": ["en", "es"]})
    call = await server.call(text=True)
    await call.write("Hola, buenas tardes, tengo una pregunta.")
    await call.answer()
    timeline = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}/timeline")
    changes = [each for each in timeline["events"] if each["type"] == "language"]
    assert [(each["language"], each["by"]) for each in changes] == [("es", "caller")]
