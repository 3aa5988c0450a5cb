"""Says in plain sentences what upkeep did. It is given counts, so it can quote no memory."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ebbtide_graph.upkeep.runs import Run, RunStatus

# For each action: the verb, and what it was done to, once and several times.
_MEMORY = ("memory", "memories")
_ABSTRACTION = ("abstraction", "abstractions")
_ACTIONS = {
    "abstract": ("formed {}", _ABSTRACTION),
    "compress": ("folded {} into abstractions", _MEMORY),
    "revise": ("rewrote {}", _ABSTRACTION),
    "split": ("broke up {} that had grown too general", _ABSTRACTION),
    "dissolve": ("dissolved {}", _ABSTRACTION),
    "release": ("let {} stand alone again", _MEMORY),
    "merge": ("merged {}", ("repeat", "repeats")),
    "absorb": ("strengthened {} with a repeat", _MEMORY),
    "refine": ("chose a better wording for {}", _MEMORY),
    "retire": ("retired {}", ("belief", "beliefs")),
    "keep": ("kept what still holds of {}", ("note", "notes")),
    "dispute": ("opened {}", ("dispute", "disputes")),
    "uphold": ("upheld {}", ("dispute", "disputes")),
    "schedule": ("gave {} a date to leave recall", _MEMORY),
    "suppress": ("took {} out of recall", _MEMORY),
    "shed": ("shed {} to meet the cap", _MEMORY),
    "archive": ("archived {}", _MEMORY),
    "revive": ("brought {} back", _MEMORY),
    "reconcile": ("dropped {}", ("needless dispute", "needless disputes")),
    "boost": ("raised the priority of {}", ("trusted memory", "trusted memories")),
    "reinforce": ("raised the retention of {} that kept helping", _MEMORY),
    "prune_edges": ("cut the weak associations of {}", _MEMORY),
}


def of_run(run: Run) -> str:
    sentences = _work([run])
    if run.probes:
        sentences.append(
            f"Of {_counted(run.probes, ('question', 'questions'))} replayed, "
            f"{run.probes_passed_before} found the answer before "
            f"and {run.probes_passed_after} after."
        )
    if run.status is RunStatus.INTERRUPTED:
        sentences.append("The run was cut short.")
    return " ".join(sentences)


def of_runs(runs: Sequence[Run]) -> str:
    kept = not_undone(runs)
    sentences = _work(kept) if runs else ["Nothing was due."]
    if undone := len(runs) - len(kept):
        sentences.append(f"Undid {_counted(undone, ('run', 'runs'))} that made recall worse.")
    return " ".join(sentences)


def of_undoing(why: str, restored: int, skipped: int) -> str:
    left = f", and {skipped:,} left as changed since" if skipped else ""
    return f"Undone {why}: {_counted(restored, _MEMORY)} put back{left}."


def not_undone(runs: Sequence[Run]) -> list[Run]:
    return [each for each in runs if each.status is not RunStatus.UNDONE]


def total(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    return sum(map(Counter, counts), Counter())


def _work(runs: Sequence[Run]) -> list[str]:
    actions = total(each.actions for each in runs)
    known = [
        phrase.format(_counted(actions[action], nouns))
        for action, (phrase, nouns) in _ACTIONS.items()
        if actions[action]
    ]
    others = [f"logged {actions[each]:,} x {each}" for each in sorted(actions.keys() - _ACTIONS)]
    sentences = [_sentence(known + others)] if actions else ["No memory changed."]
    if tally := total(each.tally for each in runs):
        sentences.append(_sentence([f"{name}: {count:,}" for name, count in tally.items()], "; "))
    for run in runs:
        for reason in dict.fromkeys(each.reason for each in run.adjustments):
            moves = [
                f"{each.setting} from {each.before:g} to {each.after:g}"
                for each in run.adjustments
                if each.reason == reason
            ]
            sentences += [reason, _sentence([f"so moved {moves[0]}", *moves[1:]])]
    if runs and runs[-1].sizes:
        before, after = runs[0].sizes_before["active"], runs[-1].sizes["active"]
        if before != after:
            sentences.append(f"Active memories went from {before:,} to {after:,}.")
    if any(each.status is RunStatus.PREVIEW for each in runs):
        sentences.insert(0, "A preview; nothing was stored.")
    return sentences


def _sentence(parts: Sequence[str], last_joint: str = " and ") -> str:
    joint = ", " if last_joint == " and " else last_joint
    text = last_joint.join(filter(None, [joint.join(parts[:-1]), parts[-1]]))
    return f"{text[0].upper()}{text[1:]}."


def _counted(number: int, nouns: tuple[str, str]) -> str:
    return f"{number:,} {nouns[number != 1]}"
