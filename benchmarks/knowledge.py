"""Knowledge search's accuracy and speed: `python benchmarks/knowledge.py [--errors]`.

The turns in `knowledge_cases.yaml` are model-written and model-labelled. Each has words that the
passages found must hold, or null if nothing should be found.

The threshold was chosen on the bank's policies, and the hotel's guide is held out. The misses are
paraphrases that share no word with their passage. Times are processor times.
"""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from ruamel.yaml import YAML

from segue.agent.tools import Source
from segue.routing.encoder import Encoder
from segue.settings import Settings
from segue.tools.knowledge import Knowledge

ROOT = Path(__file__).parents[1]


async def timed(box: Knowledge, text: str, turns: list[str]) -> str:
    """In processor time, which other work on the machine does not change."""
    sources, times = [Source(text=text)], []
    start = time.process_time()
    await box.prepare(sources, None)
    indexed = time.process_time() - start
    for turn in turns:
        start = time.process_time()
        await box.search(sources, turn)
        times.append(1000 * (time.process_time() - start))
    median = statistics.median(times)
    return f"{len(text):,} characters: indexed in {indexed:.1f} s, median search {median:.1f} ms"


async def main(errors: bool, size: int, multilingual: bool) -> None:
    settings = Settings()
    encoder = Encoder(settings.models_dir)
    encoder = encoder.multilingual if multilingual else encoder
    encoder.load()
    box = Knowledge(encoder, settings.tools.knowledge_characters)
    for name, group in YAML(typ="safe").load(ROOT / "benchmarks/knowledge_cases.yaml").items():
        text = group.get("text") or (ROOT / group["file"]).read_text()
        print(f"{name}, {await timed(box, text, list(group['turns']))}")
        hits, quiet, lengths = [], [], []
        for turn, words in group["turns"].items():
            found = " ".join(await box.search([Source(text=text)], turn))
            right = words in found if words else not found
            (hits if words else quiet).append(right)
            lengths += [len(found)] if found else []
            if errors and not right:
                print(f"    {turn} -> {found[:90]!r}")
        print(f"  answer found {sum(hits)}/{len(hits)}, rightly silent {sum(quiet)}/{len(quiet)}")
        print(f"  median result {statistics.median(lengths):.0f} characters")
    if size:
        copies = (text.replace("## ", f"## {n} ") for n in range(size // len(text)))
        print(await timed(box, "\n".join(copies), list(group["turns"])))
    await box.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the turns that went wrong")
    parser.add_argument("--size", type=int, default=0, help="also time a document this long")
    parser.add_argument("--multilingual", action="store_true", help="use that encoder instead")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.errors, arguments.size, arguments.multilingual))
