"""Sets for router.py, sampled from two public data sets: `router_sets.py CLINC SGD OUT`.

CLINC is a copy of github.com/clinc/oos-eval (CC BY 3.0), and SGD one of
github.com/google-research-datasets/dstc8-schema-guided-dialogue (CC BY-SA 4.0). The sets keep
those licences. Sets named `unseen_` are for reporting: never tune on them.

The published figures were drawn from 137 of SGD's 181 dialogue files, so a full copy gives a
different sample. CLINC's cases are opening turns, and SGD's are from mid-call.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import islice, zip_longest
from pathlib import Path

ROUTED, OUT_OF_SCOPE, EACH_CHAT = 180, 32, 5
CHAT = "who_do_you_work_for are_you_a_bot thank_you what_is_your_name what_can_i_ask_you greeting"
SWITCHES = STAYS = 150
ACTS = ("INFORM_INTENT", "REQUEST", "INFORM", "AFFIRM")


def clinc_cases(data, stages, rng):
    draws = [("oos", OUT_OF_SCOPE, "stay"), *((each, EACH_CHAT, "stay") for each in CHAT.split())]
    for name, stage in stages.items():
        intents = stage["intents"].split()
        draws += [(each, round(ROUTED / len(stages) / len(intents)), name) for each in intents]
    for intent, count, expect in draws:
        texts = [text for text, label in data["test"] + data["oos_test"] if label == intent]
        for text in rng.sample(texts, count):
            yield {"active": "$entrypoint", "text": text, "expect": expect}


def read_dialogues(folder):
    """Each dialogue as (role, text, {service: acts}) for every turn."""
    for path in sorted(folder.glob("*/dialogues_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            yield [read_turn(turn) for turn in dialogue["turns"]]


def read_turn(turn):
    acts = {f["service"].split("_")[0]: [a["act"] for a in f["actions"]] for f in turn["frames"]}
    return "user" if turn["speaker"] == "USER" else "assistant", turn["utterance"], acts


def sgd_cases(dialogues, stage_of, rng):
    switches, stays = defaultdict(list), defaultdict(list)
    for turns in dialogues:
        for index in range(2, len(turns) - 1, 2):
            before, after = (next(iter(turns[index + step][2])) for step in (-1, 1))
            if before not in stage_of or after not in stage_of:
                continue
            _, text, acts = turns[index]
            history = [{"role": role, "text": said} for role, said, _ in turns[:index][-6:]]
            case = {"active": stage_of[before], "history": history, "text": text}
            if before != after and "INFORM_INTENT" in acts.get(after, ()):
                switches[after].append(case | {"expect": stage_of[after]})
            elif before == after and list(acts) == [after]:
                kind = next((act for act in ACTS if act in acts[after]), None)
                stays[before, kind].append(case | {"expect": "stay"})
    return [*evenly(switches, SWITCHES, rng), *evenly(stays, STAYS, rng)]


def evenly(groups, count, rng):
    shuffled = [rng.sample(group, len(group)) for group in groups.values()]
    return islice((case for row in zip_longest(*shuffled) for case in row if case), count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clinc", "sgd", "out"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    domains = json.loads(Path(__file__).with_name("router_domains.json").read_bytes())
    options.out.mkdir(parents=True, exist_ok=True)

    def write(name, stages, cases):
        text = json.dumps({"stages": stages, "cases": list(cases)})
        (options.out / f"{name}.json").write_text(text)

    data = json.loads((options.clinc / "data/data_full.json").read_bytes())
    for name, stages in domains["clinc"].items():
        write(name, stages, clinc_cases(data, stages, random.Random(name)))
    dialogues = list(read_dialogues(options.sgd))
    for name, listed in domains["sgd"].items():
        services = {each: domains["services"][each] for each in listed.split()}
        stage_of = {each: service["stage"] for each, service in services.items()}
        # No dialogue is in both a tuning set and an unseen one.
        half = dialogues[name.startswith("unseen") :: 2]
        stages = {service["stage"]: service for service in services.values()}
        write(name, stages, sgd_cases(half, stage_of, random.Random(name)))


if __name__ == "__main__":
    main()
