"""Checks a version of a document against the stated limits."""

from ebbtide import limits
from ebbtide.api import validation
from ebbtide.errors import InvalidArgumentError
from ebbtide.ingest.document import Version
from ebbtide.v1 import memory_pb2 as pb


def version(request: pb.RememberDocumentRequest) -> Version:
    # An empty text removes a document, which a field that was left out must not do.
    if not request.HasField("text"):
        raise InvalidArgumentError("text must be set. An empty text removes the document.")
    if "\0" in request.text:
        raise InvalidArgumentError("text holds a NUL, so it is a binary file or misread UTF-16.")
    metadata_json = validation.metadata_json(request.metadata)
    has_time = request.HasField("observed_at")
    return Version(
        namespace=validation.namespace(request.namespace),
        name=validation.required(request.name, "name"),
        text=validation.bounded(request.text, "text", limits.DOCUMENT_BYTES),
        subject=validation.bounded(request.subject, "subject"),
        metadata_json=validation.bounded(metadata_json, "metadata", limits.DOCUMENT_METADATA_BYTES),
        observed_at=validation.moment(request.observed_at, "observed_at") if has_time else None,
    )
