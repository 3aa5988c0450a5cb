"""Request ids, which make a retried write apply once."""

import hmac
from collections.abc import Iterable

from ebbtide.errors import AlreadyExistsError
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Receipt
from ebbtide_graph.rows import to_json


class Receipts:
    """A payload is a record, or a tuple of plain values, that says all that was asked."""

    def __init__(self, draft: Draft, secret: str, stored: dict[str, Receipt]) -> None:
        self._draft = draft
        self._secret = secret.encode()
        self._stored = stored

    @classmethod
    async def read(cls, draft: Draft, secret: str, request_ids: Iterable[str | None]) -> "Receipts":
        given = [each for each in request_ids if each]
        return cls(draft, secret, await draft.store.receipts(draft.namespace, given))

    def has_seen(self, request_id: str | None) -> bool:
        return request_id in self._stored

    def earlier_result(self, request_id: str | None, payload: object) -> str | None:
        """The JSON result of the first request with this id, if there was one."""
        if not request_id:
            return None
        receipt = self._stored.get(request_id) or self._draft.receipts.get(request_id)
        # An imported receipt has no hash, since the secret stays with its store.
        if receipt and receipt.payload_hash not in ("", self._hash(payload)):
            raise AlreadyExistsError(
                f"The request id {request_id!r} was already used for a different request.",
                reason="REQUEST_ID_REUSED",
            )
        return receipt.result_json if receipt else None

    def issue(self, request_id: str | None, payload: object, result: object = None) -> None:
        if request_id:
            self._draft.receipts[request_id] = Receipt(
                namespace=self._draft.namespace,
                request_id=request_id,
                payload_hash=self._hash(payload),
                result_json=to_json(result),
            )

    def _hash(self, payload: object) -> str:
        return hmac.digest(self._secret, to_json(payload).encode(), "sha256").hex()
