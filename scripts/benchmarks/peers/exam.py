"""Notes and questions that are handed to a peer, and its hits, as files in one folder."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from ..recall_data import Turn

FOLDER = "answers"
_EXAMS = "exams.json"


@dataclass(frozen=True)
class Exam:
    turns: list[Turn]
    questions: list[str]
    most_hits: int

    @property
    def name(self) -> str:
        """Times are left out, since they move with the day of the run."""
        content = [each.text for each in self.turns], self.questions, self.most_hits
        return f"exam-{hashlib.sha256(repr(content).encode()).hexdigest()[:10]}"

    def hits_file(self, work: Path) -> Path:
        return work / FOLDER / f"{self.name}.json"


def hand_out(work: Path, exams: Sequence[Exam]) -> None:
    (work / FOLDER).mkdir(exist_ok=True)
    (work / FOLDER / _EXAMS).write_text(json.dumps([*map(asdict, exams)], default=str))


def unanswered(work: Path) -> Iterator[Exam]:
    for fields in json.loads((work / FOLDER / _EXAMS).read_text()):
        turns = [
            Turn(x["text"], x["thread"], datetime.fromisoformat(x["at"])) for x in fields["turns"]
        ]
        exam = Exam(turns, fields["questions"], fields["most_hits"])
        if not exam.hits_file(work).exists():
            yield exam
