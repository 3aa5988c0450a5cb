"""How changes of belief and disputes look in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ebbtide import BeliefChange, Dispute, EbbtideError, Subject
from ebbtide.cli.output import counted, local_time, plain
from ebbtide.cli.views import columns
from ebbtide.client.review_results import Action

# What each side of a change is called, and the colour of the first.
_SIDES = {
    Action.RETIRE: ("retired", "in favour of", "red"),
    Action.MERGE: ("merged", "with", "cyan"),
    Action.DISPUTE: ("disputed", "by", "yellow"),
    Action.RECONCILE: ("reconciled", "with", "green"),
    Action.RESTORE: ("restored", "beside", "green"),
    Action.KEEP: ("kept", "out of", "green"),
    Action.CONFIRM: ("confirmed", "and", "green"),
}
_KEYS = {"r": "right", "b": "both true", "o": "other way round", "s": "skip", "q": "quit"}


def change(found: BeliefChange) -> RenderableType:
    done, joint, style = _SIDES[found.action]
    facts = [
        local_time(found.at),
        f"by {found.made_by}",
        found.confidence is not None and f"confidence {found.confidence:.2f}",
        found.subject and f"about {found.subject}",
        found.id,
        f"cursor {found.cursor}",
    ]
    rows = [(Text(f"{done:<12}", style), _side(found.text, found.memory_id))]
    if found.other_id:
        rows.append((Text(joint, "dim"), _side(found.other_text, found.other_id)))
    return columns(
        *rows,
        ("", plain(found.reason, "dim")),
        ("", plain(" · ".join(str(each) for each in facts if each), "dim")),
    )


def dispute(found: Dispute) -> RenderableType:
    facts = f"{local_time(found.opened_at)} · confidence {found.confidence:.2f}"
    return columns(
        (Text("older", "yellow"), _side(found.older.text, found.older.id)),
        (Text("newer", "yellow"), _side(found.newer.text, found.newer.id)),
        ("", plain(f"{found.reason} {facts}", "dim")),
    )


def subject(found: Subject) -> RenderableType:
    memories = counted(found.memories, "memory", "memories")
    facts = f"  {memories}, {found.active:,} active, last {local_time(found.last_observed_at)}"
    return Text.assemble(plain(found.name), (facts, "dim"))


def question(found: BeliefChange, number: int, count: int, keys: str) -> Iterator[RenderableType]:
    yield Text(f"\n{number} of {count}", "bold")
    yield change(found)
    words = _KEYS | ({"r": "right: retire the first"} if found.action is Action.DISPUTE else {})
    yield Text("  ").join(Text.assemble((f"[{key}]", "bold"), f" {words[key]}") for key in keys)


def refusal(error: EbbtideError) -> RenderableType:
    return plain(f"Left as it is. {error}", "yellow")


def _side(text: str, its_id: str) -> Text:
    return Text.assemble(plain(text), (f"  {its_id}", "dim"))
