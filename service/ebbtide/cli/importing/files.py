"""The files in a folder or a zip. A zip is read in place, so no name in it ever becomes a path."""

import io
import shutil
import stat
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from ebbtide import limits
from ebbtide.cli.importing import unreadable
from ebbtide.errors import InvalidArgumentError

ZIP_DEPTH = 3
UNPACKED_BYTES = 8 * limits.KIB**3
ZIPPED_FILES = 200_000
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)

_READ_IN_FOLDERS = ".json .jsonl .ndjson .csv .tsv .txt .text .log .md .markdown .mdx .zip"
_OF_PROGRAMS = ("__MACOSX", "__pycache__", "node_modules")
_ZIP_OPENINGS = (b"PK\3\4", b"PK\5\6")
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800
_HIDDEN = "hidden, or a program's own"
_LINK = "a link or a device, which is not followed"


@dataclass(frozen=True)
class Place:
    # What messages call it. Empty for the one file that the user named.
    label: str
    # From its folder's name on. A zip counts as the folder that it was made from.
    path: PurePosixPath
    zips_around: int = 0


@dataclass(frozen=True)
class File:
    place: Place
    stream: IO[bytes]
    head: bytes
    size: int | None

    @property
    def name(self) -> str:
        return self.place.path.name


@dataclass(frozen=True)
class Unread:
    label: str
    # Worded to follow "It is".
    cause: str
    # Whether something may be lost, as opposed to a file of another kind.
    is_failure: bool = False


class Walk:
    """Yields each file open, and closes it before the next."""

    def __init__(self) -> None:
        self._bytes = self._files = 0

    def through(self, path: Path) -> Generator[File | Unread, None, None]:
        whole = path.resolve()
        if str(path) == "-":
            yield from self._opened(Place("", PurePosixPath("-")), sys.stdin.buffer, None)
        elif path.is_dir():
            yield from self._folder(path, Place("", PurePosixPath(_spelled(whole.name))))
        else:
            place = Place("", PurePosixPath(_spelled(whole.parent.name), _spelled(path.name)))
            with path.open("rb") as stream:
                yield from self._opened(place, stream, path.stat().st_size or None)

    def _folder(self, folder: Path, around: Place) -> Iterator[File | Unread]:
        for path in sorted(folder.iterdir()):
            place = _within(around, _spelled(path.name))
            try:
                status = path.lstat()
                if _is_hidden(path.name):
                    yield Unread(place.label, _HIDDEN)
                elif stat.S_ISDIR(status.st_mode):
                    yield from self._folder(path, place)
                elif not stat.S_ISREG(status.st_mode):
                    yield Unread(place.label, _LINK)
                else:
                    yield from self._found(place, partial(path.open, "rb"), status.st_size)
            except OSError as error:
                yield Unread(place.label, f"unreadable ({error.strerror})", is_failure=True)

    def _found(self, place: Place, opener: Callable[[], Any], size: int) -> Iterator[File | Unread]:
        if place.path.suffix.lower() not in _READ_IN_FOLDERS.split():
            cause = unreadable.by_name(place.path.name) or "not a kind of file that import reads"
            yield Unread(place.label, cause)
            return
        # zipfile gives no more of a member than the size that it declares.
        self._bytes += size if place.zips_around else 0
        if self._bytes > UNPACKED_BYTES:
            raise _too_much(f"unpacks to over {UNPACKED_BYTES // limits.KIB**3} GiB")
        with opener() as stream:
            yield from self._opened(place, stream, size)

    def _opened(self, place: Place, stream: Any, size: int | None) -> Iterator[File | Unread]:
        head = stream.peek(512)[:512]
        if head.startswith(_ZIP_OPENINGS) and not unreadable.by_name(place.path.name):
            yield from self._zip(place, stream)
        else:
            yield File(place, stream, head, size)

    def _zip(self, place: Place, stream: IO[bytes]) -> Iterator[File | Unread]:
        if place.zips_around == ZIP_DEPTH:
            yield Unread(place.label, f"a zip nested over {ZIP_DEPTH} deep", is_failure=True)
            return
        with ExitStack() as stack:
            if place.zips_around or not stream.seekable():
                copy = stack.enter_context(TemporaryFile())
                shutil.copyfileobj(stream, copy)
                stream = copy
            try:
                archive = stack.enter_context(zipfile.ZipFile(stream))
            except (*ZIP_DAMAGE, ValueError, NotImplementedError):
                yield Unread(place.label, "a zip that is damaged or cut short", is_failure=True)
                return
            if cause := unreadable.by_members(archive.namelist()):
                yield Unread(place.label, cause)
            else:
                yield from self._members(archive, place)

    def _members(self, archive: zipfile.ZipFile, place: Place) -> Iterator[File | Unread]:
        members = [(_path_of(each), each) for each in archive.infolist() if not each.is_dir()]
        self._files += len(members)
        if self._files > ZIPPED_FILES:
            raise _too_much(f"holds over {ZIPPED_FILES:,} files")
        shown = [path for path, _ in members if not any(map(_is_hidden, path.parts))]
        has_one_folder = len({path.parts[:1] for path in shown}) == 1 and len(shown[0].parts) > 1
        folder = place.path.parent if place.label else PurePosixPath()
        folder = folder if has_one_folder else folder / place.path.stem
        around = replace(place, path=folder, zips_around=place.zips_around + 1)
        for path, member in sorted(members, key=lambda each: each[0]):
            inner = _within(around, str(path))
            if unread := _refusal(inner.label, path, member):
                yield unread
                continue
            try:
                yield from self._found(inner, partial(_unpacked, archive, member), member.file_size)
            except (*ZIP_DAMAGE, NotImplementedError, UnicodeError, OSError):
                yield Unread(inner.label, "damaged within its zip", is_failure=True)


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    stream: Any = archive.open(member)
    return io.BufferedReader(stream)


def _refusal(label: str, path: PurePosixPath, member: zipfile.ZipInfo) -> Unread | None:
    if path.is_absolute() or ".." in path.parts:
        return Unread(label, "named so as to leave its zip", is_failure=True)
    if any(map(_is_hidden, path.parts)):
        return Unread(label, _HIDDEN)
    if stat.S_ISLNK(member.external_attr >> 16):
        return Unread(label, _LINK)
    if member.flag_bits & _IS_ENCRYPTED:
        return Unread(label, "locked with a password; unpack the zip first", is_failure=True)
    # With other methods, zipfile unpacks a whole block at once, however large it gets.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Unread(label, "packed by an unusual method; unpack the zip first", is_failure=True)
    return None


def _path_of(member: zipfile.ZipInfo) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & _HAS_UTF8_NAME:
        # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(_spelled(name.replace("\\", "/")))


def _spelled(name: str) -> str:
    """The same on every system: macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _within(around: Place, name: str) -> Place:
    label = f"{around.label}/{name}" if around.label else name
    return replace(around, label=label, path=around.path / name)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _OF_PROGRAMS


def _too_much(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"What is zipped {problem}, which is the limit. Unpack it, and import the folder.",
        reason="LIMIT_EXCEEDED",
    )
