"""Says why an answer stands where it does."""

from ebbtide.recall.rules.ranking import score
from ebbtide.recall.rules.relevance import LEAST_MEANING, Answer

# A part is worth a mention from this share of the total.
NOTABLE = 0.1

_REASONS = {
    "keywords": "shares the question's words",
    "identifiers": "holds an identifier from the question",
    "associations": "is associated with another match",
    "thread": "comes from a thread that matches",
    "speaker": "comes from someone the question names",
    "date": "dates from the time asked about",
    "replaced": "replaced a belief that matches",
    "then": "held at the time asked about",
    "path": "is part of a path of beliefs",
    "turn": "was said in a turn that matches",
    "answers": "reads as an answer where closer matches do not",
    "rerank": "reads as an answer to the reranker",
}
_REMARKS = {
    "detail": "It is a compressed detail that the question singles out.",
    "dispute": "It is the newer side of a dispute.",
    "talk": "It is talk, so it ranks behind a belief that answers.",
    "outdated": "It repeats something that has changed since.",
    "repetition": "It nearly repeats a better hit.",
    "forgotten": "It was forgotten, so it ranks low.",
}


def scaled_parts(answer: Answer) -> dict[str, float]:
    """They add up to the score."""
    scale = score(answer.total) / answer.total if answer.total else 0.0
    return {"keywords": 0.0} | {name: amount * scale for name, amount in answer.parts.items()}


def summary(answer: Answer) -> str:
    path = f" The path to it runs through {' → '.join(answer.route)}." if answer.route else ""
    return _reasons(answer) + path


def _reasons(answer: Answer) -> str:
    if answer.weak:
        return "It does not answer the question."
    parts = answer.parts
    reasons = ["is close in meaning"] if parts["meaning"] >= LEAST_MEANING else []
    reasons += [
        reason for name, reason in _REASONS.items() if parts.get(name, 0) > NOTABLE * answer.total
    ]
    if answer.stands_for:
        reasons.append("stands for compressed details that match")
    *others, last = reasons or [_REASONS["keywords"]]
    opening = f"It {', '.join(others)} and {last}." if others else f"It {last}."
    return " ".join([opening, *(remark for name, remark in _REMARKS.items() if name in parts)])
