"""The calls of AdminService."""

from collections.abc import Callable, Iterable, Iterator

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.admin_results import Access, CheckReport, Erased, Imported, Key, NewKey, Status
from ebbtide.client.decoding import decode
from ebbtide.client.encoding import Where
from ebbtide.client.plans import Emit, Items, Plan, Rpc, Stream, call, iterate
from ebbtide.client.transport import Transport
from ebbtide.errors import InvalidArgumentError
from ebbtide.v1 import admin_pb2 as pb

_UPLOAD_BYTES = 256 * limits.KIB


class AdminCalls(Transport):
    @call
    def erase(
        self,
        id: str | None = None,
        *,
        subject: str | None = None,
        where: Where | None = None,
        validate_only: bool = False,
    ) -> Plan[Erased]:
        """Deletes for good: a memory or an observation by id, or else all that matches.

        `where` takes the observations that match, and a memory goes with its last one.
        `validate_only` counts them instead.
        """
        request = pb.EraseRequest(
            namespace=self.namespace,
            id=id,
            subject=subject,
            where=encoding.conditions(where),
            validate_only=validate_only,
        )
        return decode(Erased, (yield Rpc(request, retry=validate_only, long=True)))

    @call
    def erase_namespace(self, *, validate_only: bool = False) -> Plan[Erased]:
        """Deletes all that this client's namespace holds."""
        request = pb.EraseNamespaceRequest(namespace=self.namespace, validate_only=validate_only)
        return decode(Erased, (yield Rpc(request, retry=validate_only, long=True)))

    @iterate
    def export(self) -> Items[str]:
        """Iterates over the lines of an export, each with its line feed."""
        stream = Stream.of(pb.ExportRequest(namespace=self.namespace))
        while (response := (yield stream)) is not None:
            for line in response.lines:
                yield Emit(line)

    @call
    def import_export(
        self, text: Iterable[str], *, on_progress: Callable[[Imported], None] | None = None
    ) -> Plan[Imported]:
        """Loads an export, such as an open file, into this namespace, which must be empty."""
        stream = Stream(pb.ImportRequest, _upload(self.namespace, text))
        progress = Imported(memories=0, stored=0, skipped=0, new_ids=False)
        while (response := (yield stream)) is not None:
            progress = decode(Imported, response)
            if on_progress:
                on_progress(progress)
        return progress

    @call
    def check(self, *, all_namespaces: bool = False) -> Plan[CheckReport]:
        """Verifies the graph's invariants."""
        request = pb.CheckRequest(namespace=self.namespace, all_namespaces=all_namespaces)
        return decode(CheckReport, (yield Rpc(request, retry=True, long=True)))

    @call
    def status(self, *, all_namespaces: bool = False) -> Plan[Status]:
        """Describes the service, and counts what it holds."""
        request = pb.GetStatusRequest(namespace=self.namespace, all_namespaces=all_namespaces)
        page = yield Rpc(request, retry=True)
        status = decode(Status, page)
        while page.next_page_token:
            request.page_token = page.next_page_token
            page = yield Rpc(request, retry=True)
            status.namespaces.extend(decode(Status, page).namespaces)
        return status

    @call
    def create_key(
        self,
        name: str,
        access: str,
        *,
        namespaces: str | Iterable[str] = (),
        all_namespaces: bool = False,
    ) -> Plan[NewKey]:
        """Makes a key with read, write or admin access. Its secret is shown only here."""
        if access not in list(Access):
            raise InvalidArgumentError(f"access must be one of {', '.join(Access)}.")
        request = pb.CreateKeyRequest(
            name=name,
            access=pb.Access.Value(f"ACCESS_{access.upper()}"),
            namespaces=[namespaces] if isinstance(namespaces, str) else namespaces,
            all_namespaces=all_namespaces,
        )
        return decode(NewKey, (yield Rpc(request)))

    @iterate
    def list_keys(self) -> Items[Key]:
        """Iterates over keys, oldest first, revoked ones included."""
        request = pb.ListKeysRequest()
        while True:
            page = yield Rpc(request, retry=True)
            for key in page.keys:
                yield Emit(decode(Key, key))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    @call
    def revoke_key(self, id: str) -> Plan[Key]:
        """Ends a key, and the streams that are open with it."""
        return decode(Key, (yield Rpc(pb.RevokeKeyRequest(id=id), retry=True)).key)


def _upload(namespace: str, text: Iterable[str]) -> Iterator[pb.ImportRequest]:
    waiting = bytearray()
    for piece in text:
        # Bytes that were not UTF-8 go as they came, for the service to refuse by line.
        waiting += piece.encode(errors="surrogateescape")
        while len(waiting) >= _UPLOAD_BYTES:
            yield pb.ImportRequest(namespace=namespace, data=bytes(waiting[:_UPLOAD_BYTES]))
            del waiting[:_UPLOAD_BYTES]
    yield pb.ImportRequest(namespace=namespace, data=bytes(waiting))
