"""The calls of AdminService."""

from collections.abc import AsyncGenerator, Callable, Iterable, Iterator

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.admin_results import (
    Access,
    CheckReport,
    Erased,
    Imported,
    Key,
    NewKey,
    SizeLimit,
    Status,
)
from ebbtide.client.decoding import decode
from ebbtide.client.encoding import Where
from ebbtide.client.methods import call, iterate
from ebbtide.client.transport import Pages, Transport
from ebbtide.errors import InvalidArgumentError
from ebbtide.v1 import admin_pb2 as pb

_UPLOAD_BYTES = 256 * limits.KIB


class AdminCalls(Transport):
    @call
    async def erase(
        self,
        id: str | None = None,
        *,
        subject: str | None = None,
        where: Where | None = None,
        validate_only: bool = False,
    ) -> Erased:
        """Deletes for good: a memory or an observation by id, or else all that matches.

        `where` takes the observations that match, and a memory goes with its last one.
        `validate_only` counts them instead.
        """
        request = self._request(
            pb.EraseRequest,
            id=id,
            subject=subject,
            where=encoding.conditions(where),
            validate_only=validate_only,
        )
        return decode(Erased, await self._send(request, retry=validate_only, long=True))

    @call
    async def erase_namespace(self, *, validate_only: bool = False) -> Erased:
        """Deletes all that this client's namespace holds."""
        request = self._request(pb.EraseNamespaceRequest, validate_only=validate_only)
        return decode(Erased, await self._send(request, retry=validate_only, long=True))

    @iterate
    async def export(self) -> AsyncGenerator[str, None]:
        """Iterates over the lines of an export, each with its line feed."""
        request = self._request(pb.ExportRequest)
        with self._stream(pb.ExportRequest, [request]) as stream:
            while (response := await stream.read()) is not None:
                for line in response.lines:
                    yield line

    @call
    async def import_export(
        self, text: Iterable[str], *, on_progress: Callable[[Imported], None] | None = None
    ) -> Imported:
        """Loads an export, such as an open file, into this namespace, which must be empty."""
        progress = Imported(memories=0, stored=0, skipped=0, new_ids=False)
        with self._stream(pb.ImportRequest, _upload(self.namespace, text)) as stream:
            while (response := await stream.read()) is not None:
                progress = decode(Imported, response)
                if on_progress:
                    on_progress(progress)
        return progress

    @call
    async def check(self, *, all_namespaces: bool = False) -> CheckReport:
        """Verifies the graph's invariants."""
        request = self._request(pb.CheckRequest, all_namespaces=all_namespaces)
        return decode(CheckReport, await self._send(request, retry=True, long=True))

    @call
    async def status(self, *, all_namespaces: bool = False) -> Status:
        """Describes the service, and counts what it holds."""
        request = self._request(pb.GetStatusRequest, all_namespaces=all_namespaces)
        pages = Pages(self, request)
        status = decode(Status, await anext(pages))
        async for page in pages:
            status.namespaces.extend(decode(Status, page).namespaces)
        return status

    @call
    async def create_key(
        self,
        name: str,
        access: str,
        *,
        namespaces: str | Iterable[str] = (),
        all_namespaces: bool = False,
        rate: float = 0,
    ) -> NewKey:
        """Makes a key with read, write or admin access. Its secret is shown only here.

        `rate` is the calls that it may make in a second, or 0 for no limit.
        """
        if access not in list(Access):
            raise InvalidArgumentError(f"access must be one of {', '.join(Access)}.")
        with encoding.checked():
            request = pb.CreateKeyRequest(
                name=name,
                access=pb.Access.Value(f"ACCESS_{access.upper()}"),
                namespaces=[namespaces] if isinstance(namespaces, str) else namespaces,
                all_namespaces=all_namespaces,
                rate=rate,
            )
        return decode(NewKey, await self._send(request))

    @iterate
    async def list_keys(self) -> AsyncGenerator[Key, None]:
        """Iterates over keys, oldest first, revoked ones included."""
        request = pb.ListKeysRequest()
        async for page in Pages(self, request):
            for key in page.keys:
                yield decode(Key, key)

    @call
    async def revoke_key(self, id: str) -> Key:
        """Ends a key, and the streams that are open with it."""
        with encoding.checked():
            request = pb.RevokeKeyRequest(id=id)
        return decode(Key, (await self._send(request, retry=True)).key)

    @call
    async def set_size_limit(self, max_size: int) -> SizeLimit:
        """Limits the characters that this namespace may hold. 0 lifts the limit."""
        request = self._request(pb.SetSizeLimitRequest, max_size=max_size)
        return decode(SizeLimit, await self._send(request, retry=True, long=True))


def _upload(namespace: str, text: Iterable[str]) -> Iterator[pb.ImportRequest]:
    waiting = bytearray()
    for piece in text:
        # Bytes that were not UTF-8 go as they came, for the service to refuse by line.
        waiting += piece.encode(errors="surrogateescape")
        while len(waiting) >= _UPLOAD_BYTES:
            yield pb.ImportRequest(namespace=namespace, data=bytes(waiting[:_UPLOAD_BYTES]))
            del waiting[:_UPLOAD_BYTES]
    yield pb.ImportRequest(namespace=namespace, data=bytes(waiting))
