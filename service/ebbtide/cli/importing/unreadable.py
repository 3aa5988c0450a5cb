"""Why a file cannot be imported, told from its name and its first bytes."""

import codecs
from pathlib import PurePath

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_PDF = "a PDF; save its text as Markdown or plain text"
_WORKBOOK = "a workbook; save each sheet as CSV"
_OFFICE = "an office document; save it as plain text, Markdown or CSV"
_ARCHIVE = "an archive that is not a zip; unpack it first"
_WEB_PAGE = "a web page; save its text as Markdown or plain text"
_MEDIA = "an image, a sound or a video"
_DATABASE = "a database; export its rows as CSV or JSON"

_BY_OPENING = {
    b"%pdf-": _PDF,
    b"{\\rtf": _OFFICE,
    b"<!doctype html": _WEB_PAGE,
    b"<html": _WEB_PAGE,
    b"\xd0\xcf\x11\xe0": _OFFICE,
    b"\x1f\x8b": _ARCHIVE,
    b"sqlite format 3\0": _DATABASE,
    b"\x89png": _MEDIA,
    b"\xff\xd8\xff": _MEDIA,
}
_BY_SUFFIX = {
    suffix: cause
    for cause, suffixes in {
        _PDF: ".pdf",
        _WORKBOOK: ".xlsx .xlsm .xls .ods .numbers",
        _OFFICE: ".docx .doc .odt .pptx .ppt .odp .pages .epub",
        _ARCHIVE: ".gz .tgz .tar .bz2 .xz .zst .7z .rar",
        _MEDIA: ".png .jpg .jpeg .gif .webp .heic .svg .wav .mp3 .m4a .ogg .mp4 .mov .webm",
        _DATABASE: ".db .sqlite .parquet",
    }.items()
    for suffix in suffixes.split()
}


def by_name(name: str) -> str | None:
    return _BY_SUFFIX.get(PurePath(name).suffix.lower())


def by_content(name: str, head: bytes) -> str | None:
    """A name counts only where the content is no text, since a text file may be called anything."""
    if b"\0" in head and not head.startswith(UTF16_MARKS) and by_name(name):
        return by_name(name)
    opening = head.removeprefix(codecs.BOM_UTF8).lstrip().lower()
    return next((cause for mark, cause in _BY_OPENING.items() if opening.startswith(mark)), None)


def by_members(names: list[str]) -> str | None:
    """Office documents are zips."""
    if "xl/workbook.xml" in names:
        return _WORKBOOK
    return _OFFICE if "[Content_Types].xml" in names or "mimetype" in names else None
