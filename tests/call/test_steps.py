from segue.agent.model import HOLDING_LINE
from segue.call import effects, events, inputs, log
from segue.call.engine.tools.server import GOODBYE
from segue.call.ports import Traits
from segue.languages.stock import stock_lines
from tests.call.sim import Sim, tool
from tests.call.step_agents import URL, agent, called, last_result

VERIFY = {"http": {"url": URL, "save": {"userdata.verified": "ok"}}}


def test_steps_branch_on_what_a_request_saved():
    steps = [
        {"http": {"url": URL, "save": {"tooldata.due": "bill.due"}}},
        {
            "if": "tooldata.due > 10",
            "then": [{"set_variable": {"userdata.bill.due": "{{tooldata.due}}"}}],
            "else": [{"say": "Nothing is due."}],
        },
    ]
    sim = called(agent({"steps": steps}), n=7)
    assert sim.returns({"bill": {"due": 25}}).scope["args"] == {"n": 7}
    assert sim.state.userdata == {"bill": {"due": 25}}
    assert sim.views[-1].messages[-1].text == '{"bill": {"due": 25}}'
    assert not sim.of(events.ClientCalled)


def test_bad_arguments_run_nothing():
    sim = called(agent({**VERIFY, "parameters": {"type": "object", "required": ["n"]}}))
    assert not sim.open(effects.Invoke)
    assert "'n' is a required property" in last_result(sim).output


def test_a_failed_step_stops_the_list_unless_told_to_continue():
    mark = {"set_variable": {"userdata.after": 1}}
    for on_error, userdata in (("abort", {}), ("continue", {"after": 1})):
        sim = called(agent({"steps": [{"http": URL, "on_error": on_error}, mark]}))
        sim.fail(effects.Invoke, "it answered 503.")
        assert sim.state.userdata == userdata
        assert "503" in sim.views[-1].messages[-1].text


def test_a_slow_tool_gets_one_interim_line_and_then_times_out():
    sim = called(agent({**VERIFY, "timeout_s": 9}))
    sim.wait(8000)
    assert sim.said() == [HOLDING_LINE]
    sim.wait(2000)
    assert last_result(sim).status == "unknown"
    sim.model(tool("lookup"))
    assert not sim.open(effects.Invoke), "it may have run, so it waits for the caller's word"


def test_an_interruption_neither_repeats_a_tool_nor_loses_its_result():
    sim = called(agent(VERIFY))
    sim.speak("Is it done yet?")
    sim.model(tool("lookup"))
    sim.model("Not yet.")
    sim.returns({"ok": "RECEIPT"})
    sim.wait(1000)
    assert len([job for job in sim.started if isinstance(job, effects.Invoke)]) == 1
    assert "RECEIPT" in repr(sim.views[-1])


def test_a_hang_up_waits_for_a_running_tool_and_then_runs_on_exit():
    sim = called(agent(VERIFY, hooks={"on_exit": [{"http": URL + "/bye"}]}))
    sim.feed(inputs.HangUp())
    sim.returns({"ok": True})
    assert sim.returns(None).scope["userdata"] == {"verified": True}
    assert (last_result(sim).status, sim.state.ended) == ("ok", "hung_up")


def test_the_line_stays_up_until_the_goodbye_has_been_heard():
    sim = Sim(agent({"steps": ["end_call"]}))
    sim.speak("Bye.")
    sim.model("Thank you for calling, and goodbye.", tool("lookup"))
    sim.wait(1000)
    sim.speak("Oh, wait.")
    assert not sim.state.ended
    sim.wait(1200)
    assert (sim.statuses(), sim.state.ended) == (["completed"], "ended")
    assert sim.said() == ["Thank you for calling, and goodbye."]


def test_a_model_that_hangs_up_in_silence_is_asked_for_a_goodbye():
    sim = called(agent({"steps": ["end_call"]}))
    assert sim.views[-1].messages[-1].text == GOODBYE
    sim.model("Bye now.")
    sim.wait(2000)
    assert (sim.said(), sim.state.ended) == (["Bye now."], "ended")


def test_hooks_run_in_order_around_a_handoff():
    def mark(name):
        return [{"http": f"{URL}/{name}"}]

    front = {"hooks": {"on_exit": mark("exit"), "on_user_turn_completed": mark("turn")}}
    enter = [{"http": {"url": f"{URL}/enter", "save": {"userdata.name": "."}}}]
    billing = {"hooks": {"on_enter": enter}, "greeting": "Hello {{userdata.name}}."}
    sim = Sim(agent(route={"announce": "Hold on."}, front=front, billing=billing))
    sim.speak("My bill.")
    assert not sim.views
    assert sim.returns(None).arguments == {"user_message": "My bill."}
    sim.model(tool("handoff_to_billing"))
    assert not sim.open(effects.Invoke), "the announcement finishes first"
    sim.wait(1000)
    assert sim.stage == "front"
    sim.fail(effects.Invoke)
    assert (sim.stage, sim.said()) == ("billing", ["Hold on."])
    sim.returns("Ada")
    sim.wait(1000)
    assert sim.said() == ["Hold on.", "Hello Ada."]


def test_a_turn_hook_that_hands_off_makes_the_target_answer():
    rule = [{"if": "'bill' in args.user_message", "then": [{"handoff": "billing"}]}]
    sim = Sim(agent(front={"hooks": {"on_user_turn_completed": rule}}))
    sim.write("my bill")
    assert ["BILLING" in view.instructions for view in sim.views] == [True]
    assert sim.facts(log.HandoffStarted)[0].decider == "rule"


def test_the_agents_turn_hook_is_not_given_private_words():
    hooks = {"on_user_turn_completed": [{"http": URL}]}
    sim = Sim(agent(front={"private": True}, hooks=hooks))
    sim.write("My card.")
    assert (len(sim.views), sim.open(effects.Invoke)) == (1, [])


def test_hooks_that_hand_off_to_each_other_stop_at_the_limit():
    front, billing = ({"hooks": {"on_enter": [{"handoff": to}]}} for to in ("billing", "front"))
    sim = Sim(agent(front=front, billing=billing, limits={"max_transfers": 5}))
    sim.wait(500)
    assert (sim.state.handoffs, len(sim.views)) == (5, 1)
    assert stock_lines("en").limit_reached in sim.facts(log.HookRan)[-1].error


def test_a_guard_binds_a_handoff_step_too():
    sim = called(agent({"steps": [{"handoff": "billing"}]}, {"requires": "userdata.verified"}))
    assert (sim.stage, last_result(sim).status) == ("front", "error")


def test_a_guard_that_closes_during_the_announcement_aborts_the_handoff():
    route = {"requires": "userdata.verified", "announce": "Hold on."}
    sim = Sim(agent(VERIFY, route), userdata={"verified": True})
    sim.write("Bill.")
    sim.model(tool("lookup"), tool("handoff_to_billing"))
    sim.wait(1000)
    sim.returns({"ok": False})
    assert (sim.stage, sim.of(events.HandoffAborted)[0].reason) == ("front", "error")


def test_the_router_thinks_again_when_a_guard_opens():
    sim = Sim(
        agent(VERIFY, {"requires": "userdata.verified"}, channel="text"), Traits(picks_routes=False)
    )
    sim.write("About my bill.")
    sim.model("Your number?")
    sim.write("1234")
    sim.model(tool("lookup"))
    sim.returns({"ok": True})
    assert sim.route("billing").text == "About my bill. 1234"
    assert sim.stage == "billing"


def test_a_quiet_caller_is_reprompted_and_then_let_go():
    sim = Sim(agent(hooks={"on_silence": {"after_s": 5, "reprompts": 1, "say": "Hello?"}}))
    sim.wait(6000)
    sim.speak("Sorry, yes.")
    sim.model("Good.")
    sim.wait(30_000)
    assert (sim.said(), sim.state.ended) == (["Hello?", "Good.", "Hello?"], "silence")


def test_on_failure_apologizes_and_then_transfers():
    hook = {"say": "We have a fault.", "steps": [{"transfer": "+15550100123"}]}
    sim = Sim(agent(hooks={"on_failure": hook}))
    sim.speak("Hello.")
    sim.fail(effects.Generate)
    assert not sim.open(effects.Dial)
    sim.wait(1000)
    sim.answer(job := sim.open(effects.Dial)[0], inputs.JobDone(job.id))
    sim.wait(1000)
    assert (sim.said(), sim.state.ended) == (["We have a fault."], "transferred")


def test_on_failure_cannot_loop_on_its_own_lines():
    sim = Sim(
        agent(hooks={"on_failure": {"steps": [{"say": "Again."}]}}), hold=[effects.Synthesize]
    )
    sim.speak("Hello.")
    sim.fail(effects.Generate)
    for _ in range(3):
        sim.fail(effects.Synthesize)
    assert not sim.jobs


def test_after_a_failed_transfer_the_stage_keeps_the_call():
    sim = called(agent({"steps": [{"transfer": "+15550100123"}]}))
    sim.fail(effects.Dial, "Nobody answered.")
    assert "Nobody answered." in sim.views[-1].messages[-1].text
    assert not sim.state.ended
