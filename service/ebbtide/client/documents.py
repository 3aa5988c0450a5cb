"""Documents, which are stored piece by piece and kept up to date by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.encoding import Time
from ebbtide.client.methods import call
from ebbtide.client.transport import Transport
from ebbtide.errors import InvalidArgumentError
from ebbtide.v1 import memory_pb2 as pb


@dataclass(frozen=True)
class DocumentResult:
    """How many pieces a version added, changed, removed and left as they were."""

    # One for each piece of this version, in order.
    memory_ids: list[str] = field(hash=False)
    added: int
    changed: int
    removed: int
    unchanged: int
    # How many keys and tokens were masked.
    masked: int


class DocumentCalls(Transport):
    @call
    async def remember_document(
        self,
        text: str,
        *,
        name: str,
        subject: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        observed_at: Time | None = None,
    ) -> DocumentResult:
        """Stores Markdown or plain text as pieces, each with its headings.

        The same name and subject again is a new version, of which only the differences are stored.
        An empty text removes the document.
        """
        if not isinstance(text, str):
            raise InvalidArgumentError(f"text is the document's words as a str, not {text!r:.80}.")
        # Past 4 MiB, gRPC would refuse it without naming this limit.
        if (size := len(text.encode(errors="replace"))) > limits.DOCUMENT_BYTES:
            raise InvalidArgumentError(
                f"The document is {size:,} bytes, and the limit is 1 MiB. Split it, and give each "
                "part a name.",
                reason="LIMIT_EXCEEDED",
            )
        request = self._request(
            pb.RememberDocumentRequest,
            text=text,
            name=name,
            subject=subject or "",
            metadata=None if metadata is None else encoding.struct(metadata),
            observed_at=encoding.timestamp(observed_at),
        )
        return decode(DocumentResult, await self._send(request, retry=True, long=True))
