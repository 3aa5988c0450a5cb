"""What Ebbtide and its peers answer on the labelled streams and on Memora, scored alike."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from ebbtide.models.embedder import load_embedder
from ebbtide.settings import DEFAULT_EMBEDDER, Settings

from . import conversations, memora, streams
from .beliefs_trials import read_table
from .peers.ebbtide_system import served
from .peers.exam import FOLDER, Exam, hand_out
from .recall_data import TOP, Turn

# Enough of Memora's turns to fill the budget of tokens.
MOST_MEMORA_HITS = 100
_FIGURES = "figures.json"

CAVEAT = """The peers run with no LLM and no reranker, which is not their default: they search the
turns as written, and neither extract facts nor retire them. A peer never marks a hit weak, so it
gets `none` right only by returning nothing. On Memora a peer's hits are taken best first up to
1,000 tokens, and Ebbtide's are those of `brief` with that budget.
"""

# A row's title, then its score and its number of questions.
Rows = dict[str, tuple[float, int]]
Answered = list[tuple[memora.Asked, Sequence[memora.Shown]]]


class Stream:
    def __init__(self, file: Path) -> None:
        self.folder = file.parent.name
        self.rows = read_table(file)
        self.times = streams.times_of(self.rows)
        self.questions = streams.questions_of(file)

    @property
    def exam(self) -> Exam:
        turns = [Turn(x["text"], x["thread"] or "notes", self.times[x["id"]]) for x in self.rows]
        return Exam(turns, [each["question"] for each in self.questions], TOP)


class Material:
    def __init__(self, folders: Sequence[Path], data: Path, personas: Sequence[str]) -> None:
        self.streams = [Stream(x) for each in folders for x in sorted(each.glob("*.notes.tsv"))]
        self.personas = [*memora.personas(data, "weekly", personas)]

    def put_to_ebbtide(self, work: Path) -> None:
        """In a new store each time, and after upkeep."""
        marks: list[Iterable[streams.Mark]] = []
        answered: Answered = []
        with TemporaryDirectory(dir=work) as home, served(Path(home)) as system:
            for number, stream in enumerate(self.streams):
                client = system.client(f"stream-{number}")
                streams.write(client, stream.rows, stream.times)
                client.maintain()
                marks.append([*streams.of_questions(client, stream.questions, stream.times)])
            for persona in self.personas:
                client = system.client(persona.name)
                conversations.tell(client, persona)
                client.maintain()
                answered += [(x, conversations.briefed(client, x)) for x in persona.questions]
        self._keep(work, marks, answered)

    def put_to_peer(self, work: Path, run_peer: Callable[[], None]) -> None:
        """A peer's hits are kept, so a run that was stopped goes on."""
        exams = [each.exam for each in self.streams]
        chats = [*map(_exam_of, self.personas)]
        hand_out(work, exams + chats)
        run_peer()
        marks = [
            [
                mark
                for question, hits in zip(stream.questions, _shown(exam, work), strict=True)
                for mark in streams.of_answer(question, hits, stream.times, is_weak=not hits)
            ]
            for stream, exam in zip(self.streams, exams, strict=True)
        ]
        count_tokens = load_embedder(DEFAULT_EMBEDDER, Settings().cache).count_tokens
        answered: Answered = []
        for persona, exam in zip(self.personas, chats, strict=True):
            for asked, hits in zip(persona.questions, _shown(exam, work), strict=True):
                totals = accumulate(count_tokens(text) for text, _ in hits)
                answered.append((asked, hits[: sum(x <= conversations.BUDGET for x in totals)]))
        self._keep(work, marks, answered)

    def _keep(
        self, work: Path, marks: Sequence[Iterable[streams.Mark]], answered: Answered
    ) -> None:
        counts: defaultdict[str, list[bool]] = defaultdict(list)
        for stream, own in zip(self.streams, marks, strict=True):
            for mark in own:
                counts[f"Streams in `{stream.folder}`, {mark.figure}"].append(mark.counts)
        rows: Rows = {x: (sum(each) / len(each), len(each)) for x, each in sorted(counts.items())}
        if answered:
            scores = memora.scores(answered)
            title = f"Memora weekly ({', '.join(each.name for each in self.personas)})"
            rows[f"{title}, current values found"] = scores["found"], int(scores["found_of"])
            if total := int(scores["stale_of"]):
                rows[f"{title}, a stale value among the hits"] = scores["stale"] / total, total
        (work / FOLDER).mkdir(exist_ok=True)
        (work / FOLDER / _FIGURES).write_text(json.dumps(rows))


def table(work: Path, titles: Mapping[str, str]) -> tuple[list[str], list[list[str]]]:
    """The heading and the rows, with a column for each system that has answered."""
    files = {title: work / name / FOLDER / _FIGURES for name, title in titles.items()}
    systems: dict[str, Rows] = {
        title: json.loads(file.read_text()) for title, file in files.items() if file.exists()
    }
    lines = dict.fromkeys((x, size) for rows in systems.values() for x, (_, size) in rows.items())
    return ["Measure", "Questions", *systems], [
        [name, str(size)]
        + [
            f"{x[name][0]:.0%}" if name in x and x[name][1] == size else ""
            for x in systems.values()
        ]
        for name, size in lines
    ]


def _exam_of(persona: memora.Persona) -> Exam:
    turns = [Turn(x.text, thread, x.at) for thread, each in persona.sessions.items() for x in each]
    return Exam(turns, [each.text for each in persona.questions], MOST_MEMORA_HITS)


def _shown(exam: Exam, work: Path) -> list[list[memora.Shown]]:
    """Words that were said twice count as said the last time, which is kindest to the peer."""
    times = {each.text.strip(): each.at for each in sorted(exam.turns, key=lambda x: x.at)}
    answers = json.loads(exam.hits_file(work).read_text())
    return [[(text, times[text.strip()]) for text in hits] for hits in answers]
