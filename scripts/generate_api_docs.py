"""Writes docs/api.md from the contract's comments. With --check, fails if it has drifted."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "api.md"
PACKAGE = ".ebbtide.v1."
FILE_ORDER = ("memory", "resources", "review", "upkeep", "admin")

INTRODUCTION = """\
# gRPC API

The package `ebbtide.v1`. `scripts/generate_api_docs.py` writes this page from the comments in
[proto/ebbtide/v1](../proto/ebbtide/v1), so change those. The service also answers reflection and
`grpc.health.v1.Health`. [Integrations](integrations.md) has clients in Node, Go and grpcurl.
"""

File = pb.FileDescriptorProto
Field = pb.FieldDescriptorProto


class Section:
    """One .proto file. A comment is found by the field numbers and indexes that lead to it."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._comments = {
            tuple(each.path): each.leading_comments for each in file.source_code_info.location
        }

    def _prose(self, *path: int) -> str:
        return re.sub(r"(?m)^ ", "", self._comments[path]).strip().replace("<", "&lt;")

    def _cell(self, *path: int) -> str:
        return " ".join(self._prose(*path).split()).replace("|", r"\|")

    def services(self) -> Iterator[str]:
        for index, service in enumerate(self._file.service):
            path = File.SERVICE_FIELD_NUMBER, index
            yield f"## {service.name}\n\n{self._prose(*path)}\n"
            yield "| Call | Request and response | |\n|---|---|---|"
            for number, method in enumerate(service.method):
                sent = "stream " * method.client_streaming + _link(method.input_type)
                received = "stream " * method.server_streaming + _link(method.output_type)
                comment = self._cell(*path, service.METHOD_FIELD_NUMBER, number)
                yield f"| `{method.name}` | {sent} → {received} | {comment} |"
            yield ""

    def messages(self) -> Iterator[str]:
        for index, message in enumerate(self._file.message_type):
            path = File.MESSAGE_TYPE_FIELD_NUMBER, index
            yield f"### {message.name}\n\n{self._prose(*path)}\n"
            if not message.field:
                continue
            yield "| Field | Type | |\n|---|---|---|"
            for number, field in enumerate(message.field):
                comment = self._cell(*path, message.FIELD_FIELD_NUMBER, number)
                if field.HasField("oneof_index") and not field.proto3_optional:
                    name = message.oneof_decl[field.oneof_index].name
                    rule = self._cell(*path, message.ONEOF_DECL_FIELD_NUMBER, field.oneof_index)
                    comment += f" (One of `{name}`. {rule})"
                yield f"| `{field.name}` | {_type(field, message)} | {comment} |"
            yield ""

    def enums(self) -> Iterator[str]:
        for index, enum in enumerate(self._file.enum_type):
            path = File.ENUM_TYPE_FIELD_NUMBER, index
            yield f"### {enum.name}\n\n{self._prose(*path)}\n\n| Value | |\n|---|---|"
            for number, value in enumerate(enum.value):
                yield f"| `{value.name}` | {self._cell(*path, enum.VALUE_FIELD_NUMBER, number)} |"
            yield ""


def _link(type_name: str) -> str:
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if type_name.startswith(PACKAGE) else name


def _type(field: Field, message: pb.DescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return "map of " + " to ".join(_type(each, entry) for each in entry.field)
    name = _link(field.type_name) or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    if field.label == Field.LABEL_REPEATED:
        return f"repeated {name}"
    return f"optional {name}" if field.proto3_optional else name


def render() -> str:
    built = subprocess.check_output(
        ["buf", "build", ROOT / "proto", "--exclude-imports", "--as-file-descriptor-set", "-o", "-"]
    )
    files = pb.FileDescriptorSet.FromString(built).file
    sections = [
        Section(file) for file in sorted(files, key=lambda f: FILE_ORDER.index(Path(f.name).stem))
    ]
    return "\n".join(
        [
            INTRODUCTION,
            *(line for each in sections for line in each.services()),
            "## Messages\n",
            *(line for each in sections for line in each.messages()),
            "## Enums\n",
            *(line for each in sections for line in each.enums()),
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"{__doc__} Needs buf on the PATH.")
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        PAGE.write_text(render(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != render():
        sys.exit("docs/api.md differs from the contract. Run scripts/generate_api_docs.py.")
