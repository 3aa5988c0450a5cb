"""Stores this project's own docs, edits them at random and stores them again, with upkeep."""

import random
import re
import time
from collections import Counter
from pathlib import Path

import typer

from ebbtide import Client, DocumentResult
from ebbtide.reading.documents import read_document

from .forgetting_service import bench

ROOT = Path(__file__).parents[2]
EDITS = ("changed", "removed", "added", "moved")


def edited(text: str, name: str, chosen: random.Random) -> tuple[str, Counter[str]]:
    """Makes each kind of edit once, to plain paragraphs that are a piece each."""
    blocks = text.split("\n\n")
    whole = {each.body for each in read_document(text, name).pieces if not each.has_code}
    plain = [at for at, x in enumerate(blocks) if x in whole and re.fullmatch(r"(?s)[A-Z].*\.", x)]
    # Without its only paragraph, a heading would become a piece.
    plain = [at for at in plain if not blocks[at - 1].startswith("#")]
    places = dict(zip(EDITS, chosen.sample(plain, min(len(plain), len(EDITS))), strict=False))
    for edit, at in places.items():
        block = blocks[at]
        blocks[at] = {
            "changed": block.replace(" ", " never ", 1),
            "removed": "",
            "added": f"{block}\n\nThe kiln is fired on day {at} of the year.",
            # Further down the page, and wrapped anew.
            "moved": "\n\n" + block.replace(" ", "\n", 1),
        }[edit]
    return "\n\n".join(blocks), Counter([*places])


def store(memory: Client, texts: dict[str, str]) -> dict[str, DocumentResult]:
    began = time.perf_counter()
    results = {name: memory.remember_document(text, name=name) for name, text in texts.items()}
    stored = time.perf_counter()
    memory.maintain()
    for field in ("added", "changed", "removed", "unchanged"):
        print(f"  {field}: {sum(getattr(each, field) for each in results.values())}")
    print(f"  seconds: {stored - began:.1f} to store, {time.perf_counter() - stored:.1f} of upkeep")
    active = {each.id: each for each in memory.list()}
    current = {each for result in results.values() for each in result.memory_ids}
    print(f"  after upkeep, disputed: {sum(bool(x.disputed_by) for x in active.values())}")
    print(f"  after upkeep, current pieces that are not active: {len(current - active.keys())}")
    print(f"  after upkeep, active memories that are not current: {len(active.keys() - current)}")
    return results


def main(seed: int = 1) -> None:
    paths = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    texts = {each.relative_to(ROOT).as_posix(): each.read_text("utf-8") for each in paths}
    chosen = random.Random(seed)
    edits = {name: edited(text, name, chosen) for name, text in texts.items()}
    with bench(upkeep=False) as place, place.connect("docs") as memory:
        print(f"{len(texts)} documents, {sum(len(x.encode()) for x in texts.values()):,} bytes")
        store(memory, texts)
        made = sum((counts for _, counts in edits.values()), Counter[str]())
        print("Edited:", ", ".join(f"{made[each]} {each}" for each in EDITS))
        results = store(memory, {name: text for name, (text, _) in edits.items()})
        exact = sum(
            all(getattr(results[name], each) == counts[each] for each in EDITS[:3])
            for name, (_, counts) in edits.items()
        )
        print(f"Documents whose counts equal their edits: {exact} of {len(texts)}")
        print(f"Broken invariants: {len(memory.check().violations)}")


if __name__ == "__main__":
    typer.run(main)
