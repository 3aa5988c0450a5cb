"""Commands that show what the judge decided, and answer it."""

import heapq
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, TypeVar

import typer
from rich.console import RenderableType

from ebbtide import BeliefChange, Client
from ebbtide.cli import options, review_views, views
from ebbtide.cli.options import AsJson, Namespace, Reason
from ebbtide.cli.output import counted, print_json, print_json_array, report, show, show_all
from ebbtide.client.review_results import Action, Answer, Maker
from ebbtide.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError

T = TypeVar("T")

commands = typer.Typer()
PANEL = "Review"

Since = Annotated[str | None, typer.Option(metavar="TIME", help="Only from this time on.")]
Actions = Annotated[list[Action] | None, typer.Option("--action", help="Only this. Repeatable.")]
Side = Annotated[str, typer.Argument(help="A memory's id, or a merged observation's.")]
_ANSWERS = {"r": Answer.RIGHT, "b": Answer.BOTH, "o": Answer.REVERSED}


@commands.command(rich_help_panel=PANEL)
def changes(
    since: Since = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only before this.")] = None,
    subject: options.Subject = None,
    actions: Actions = None,
    min_confidence: Annotated[float | None, typer.Option(help="At least this sure.")] = None,
    max_confidence: Annotated[float | None, typer.Option(help="At most this sure.")] = None,
    made_by: Annotated[Maker | None, typer.Option(help="Only what this one did.")] = None,
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Only decisions that wait for an answer.")
    ] = False,
    cursor: Annotated[str, typer.Option(help="Begin after the change with this cursor.")] = "",
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for more. JSON is then one a line.")
    ] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """List changes of belief, oldest first, with both texts and the reason."""
    with Client(namespace) as client:
        found = client.changes(
            since=since,
            until=until,
            subject=subject,
            actions=actions or (),
            min_confidence=min_confidence,
            max_confidence=max_confidence,
            made_by=made_by,
            unreviewed=unreviewed,
            cursor=cursor,
            follow=follow,
        )
        if follow and as_json:
            for change in found:
                print_json(change)
                sys.stdout.flush()
        else:
            _list(found, as_json, review_views.change)


@commands.command(rich_help_panel=PANEL)
def disputes(
    subject: options.Subject = None, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """List the open disputes, with both sides."""
    with Client(namespace) as client:
        _list(client.disputes(subject=subject), as_json, review_views.dispute)


@commands.command(rich_help_panel=PANEL)
def subjects(namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """List the subjects that have memories."""
    with Client(namespace) as client:
        _list(client.subjects(), as_json, review_views.subject)


@commands.command(rich_help_panel=PANEL)
def keep_both(
    one: Side,
    other: Side,
    reason: Reason = "",
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Say that both are true: end their dispute, or undo the retirement or merge."""
    with Client(namespace) as client:
        kept = client.keep_both(one, other, reason=reason)
    report(kept, as_json, lambda memories: map(views.line, memories))


@commands.command(rich_help_panel=PANEL)
def review(
    change_id: Annotated[
        str | None, typer.Argument(metavar="[CHANGE]", help="Answer only this change.")
    ] = None,
    answer: Annotated[Answer | None, typer.Argument(help="The answer to that change.")] = None,
    since: Since = None,
    subject: options.Subject = None,
    actions: Actions = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to go through.")] = 20,
    reason: Reason = "",
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Go through the judge's least sure decisions, with one key for each."""
    if change_id and not answer:
        raise InvalidArgumentError(f"Give an answer after the change: {', '.join(Answer)}.")
    with Client(namespace) as client:
        if change_id and answer:
            sides = client.review(change_id, answer, reason=reason)
            report(sides, as_json, lambda memories: map(views.line, memories))
            return
        waiting = client.changes(
            since=since, subject=subject, actions=actions or (), unreviewed=True
        )
        least_sure = heapq.nsmallest(limit, waiting, key=lambda each: each.confidence or 0)
        if as_json:
            print_json(least_sure)
        else:
            answered = sum(_ask_about(client, least_sure, reason))
            done = f"Answered {answered} of {counted(len(least_sure), 'decision')}."
            show(done if least_sure else "Nothing waits for a review.")


def _list(items: Iterable[T], as_json: bool, view: Callable[[T], RenderableType]) -> None:
    if as_json:
        print_json_array(items)
    else:
        show_all(map(view, items))


def _ask_about(client: Client, decisions: list[BeliefChange], reason: str) -> Iterator[bool]:
    """Says of each in turn whether it was answered."""
    for number, decision in enumerate(decisions, start=1):
        keys = "rbsq" if decision.action is Action.MERGE else "rbosq"
        show_all(review_views.question(decision, number, len(decisions), keys))
        while (key := _read_key()) not in keys:
            pass
        if key == "q":
            return
        if key in _ANSWERS:
            try:
                show_all(map(views.line, client.review(decision.id, _ANSWERS[key], reason=reason)))
            except (FailedPreconditionError, NotFoundError) as refusal:
                # An earlier answer, or someone else, has changed one of its sides.
                show(review_views.refusal(refusal))
            else:
                yield True


def _read_key() -> str:
    """The end of the input quits."""
    try:
        return (typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower() or "q"
    except EOFError:
        return "q"
