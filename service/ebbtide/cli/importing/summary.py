"""What an import stored, and what it left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.console import RenderableType

from ebbtide import Outcome, RememberResult
from ebbtide.cli.output import counted, plain, warn

_ERRORS_KEPT = 1000
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Problem:
    # Empty for the one file that the user named.
    file: str
    # 0 for the file as a whole.
    line: int
    problem: str


@dataclass
class Summary:
    # Notes, and the facts that were found in conversations.
    stored: int = 0
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    retired: int = 0
    already_imported: int = 0
    refused: int = 0
    errors: list[Problem] = field(default_factory=list)
    metadata_columns: list[str] = field(default_factory=list)
    # How many files were read as each format.
    formats: Counter[str] = field(default_factory=Counter)
    conversations: int = 0
    turns_stored: int = 0
    turns_already_imported: int = 0
    documents_stored: int = 0
    documents_changed: int = 0
    documents_already_imported: int = 0
    masked: int = 0
    # By the reason: how many parts of conversations, and which files.
    left_out: Counter[str] = field(default_factory=Counter)
    skipped_files: dict[str, list[str]] = field(default_factory=dict)

    def count(self, result: RememberResult) -> None:
        self.stored += 1
        self.outcomes[result.outcome] += 1
        self.retired += len(result.retired)

    def refuse(self, file: str, line: int, problem: str) -> None:
        warn(": ".join(filter(None, (file, f"line {line}" if line else "", problem))))
        self.refused += 1
        if len(self.errors) < _ERRORS_KEPT:
            self.errors.append(Problem(file, line, problem))

    def skip(self, file: str, cause: str) -> None:
        self.skipped_files.setdefault(cause, []).append(file)

    @property
    def has_counts(self) -> bool:
        notes = self.stored + self.already_imported
        turns = self.turns_stored + self.turns_already_imported
        return bool(notes or turns or self.documents_stored or self.documents_changed)

    def close(self, metadata_columns: list[str]) -> None:
        self.metadata_columns = metadata_columns
        self.errors.sort(key=lambda each: (each.file, each.line))
        self.left_out = +self.left_out

    def view(self) -> Iterator[RenderableType]:
        if self.formats:
            kinds = (f"{counted(count, 'file')} as {name}" for name, count in self.formats.items())
            yield f"Read {', '.join(kinds)}."
        yield from self._stored()
        if self.retired:
            yield f"Retired {counted(self.retired, 'earlier belief')}."
        if self.masked:
            yield f"Masked {counted(self.masked, 'key or token', 'keys and tokens')}."
        if self.already_imported:
            yield (
                f"Skipped {counted(self.already_imported, 'row')} imported before. "
                "To store such rows anew, give --batch and a new name."
            )
        if self.turns_already_imported:
            yield f"Skipped {counted(self.turns_already_imported, 'turn')} imported before."
        if self.documents_already_imported:
            yield f"Skipped {counted(self.documents_already_imported, 'unchanged document')}."
        for reason, count in self.left_out.most_common():
            yield f"Left out {reason}: {count:,}."
        yield from map(plain, self.skips())
        if self.refused:
            yield f"Refused {counted(self.refused, 'item')}."
        if self.stored and self.metadata_columns:
            yield plain(f"Kept as metadata: {', '.join(self.metadata_columns)}.", "dim")

    def skips(self) -> Iterator[str]:
        for cause, files in self.skipped_files.items():
            more = f" and {len(files[_NAMES_SHOWN:]):,} more" if files[_NAMES_SHOWN:] else ""
            yield f"Skipped {', '.join(files[:_NAMES_SHOWN])}{more}: {cause}."

    def _stored(self) -> Iterator[str]:
        if self.turns_stored:
            chats = counted(self.conversations, "conversation")
            yield f"Stored {counted(self.turns_stored, 'turn')} of {chats}."
        documents = self.documents_stored + self.documents_changed
        if self.documents_stored:
            yield f"Stored {counted(self.documents_stored, 'document')}."
        if self.documents_changed:
            yield f"Stored a new version of {counted(self.documents_changed, 'document')}."
        if self.stored or not (self.turns_stored or documents):
            kinds = ", ".join(f"{self.outcomes[x]:,} {x}" for x in Outcome if self.outcomes[x])
            yield f"Stored {counted(self.stored, 'note')}{f': {kinds}' if kinds else ''}."
