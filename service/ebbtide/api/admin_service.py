"""The handlers of AdminService."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from importlib.metadata import version
from tempfile import TemporaryFile

from ebbtide import limits
from ebbtide.admin.erase import Eraser
from ebbtide.admin.transfer.exporting import export
from ebbtide.admin.transfer.importing import import_export
from ebbtide.api import validation
from ebbtide.api.gate import Call
from ebbtide.api.keyring import Keyring
from ebbtide.api.messages import timestamp
from ebbtide.core.context import Context
from ebbtide.errors import InvalidArgumentError
from ebbtide.upkeep.consulting import Consultant
from ebbtide.v1 import admin_pb2 as pb
from ebbtide.v1.admin_pb2_grpc import AdminServiceServicer
from ebbtide_graph.admin.checks import INVARIANTS, find_violations
from ebbtide_graph.admin.keys import Access, ApiKey, page_of_keys
from ebbtide_graph.admin.sizes import set_limit
from ebbtide_graph.admin.status import namespace_statuses
from ebbtide_graph.migrations import FORMAT_VERSION

KEYS_PER_PAGE = 200
NAMESPACES_PER_PAGE = 500
IDS_SHOWN = 10
LOWEST_RATE = 0.001
HIGHEST_RATE = 1_000_000

_ACCESS = {pb.Access.Value(f"ACCESS_{each.name}"): each for each in Access}


class AdminService(AdminServiceServicer):
    def __init__(
        self,
        context: Context,
        eraser: Eraser,
        keyring: Keyring,
        upkeep: bool,
        consultant: Consultant | None,
    ) -> None:
        self._context = context
        self._database = context.store.database
        self._eraser = eraser
        self._keyring = keyring
        self._upkeep = upkeep
        self._consultant = consultant
        self._started_at = context.clock()

    async def Erase(self, request: pb.EraseRequest, context: Call) -> pb.EraseResponse:
        namespace = validation.namespace(request.namespace)
        has_id, has_subject = request.HasField("id"), request.HasField("subject")
        subject = validation.required(request.subject, "subject") if has_subject else None
        conditions = validation.conditions(request.where)
        if has_id == bool(subject or conditions):
            raise InvalidArgumentError(
                "Give an id, or else a subject, conditions or both. To erase everything, erase "
                "the namespace."
            )
        if has_id:
            target_id = validation.required(request.id, "id")
            erased = await self._eraser.by_id(namespace, target_id, dry_run=request.validate_only)
        else:
            erased = await self._eraser.matching(
                namespace, subject, conditions, dry_run=request.validate_only
            )
        return pb.EraseResponse(**asdict(erased))

    async def EraseNamespace(
        self, request: pb.EraseNamespaceRequest, context: Call
    ) -> pb.EraseNamespaceResponse:
        if not request.namespace:
            raise InvalidArgumentError("Name the namespace to erase.")
        erased = await self._eraser.namespace(
            validation.namespace(request.namespace), dry_run=request.validate_only
        )
        return pb.EraseNamespaceResponse(**asdict(erased))

    async def Export(
        self, request: pb.ExportRequest, context: Call
    ) -> AsyncIterator[pb.ExportResponse]:
        async with aclosing(
            export(self._context, validation.namespace(request.namespace))
        ) as parts:
            async for lines in parts:
                yield pb.ExportResponse(lines=lines)

    async def Import(
        self, request_iterator: AsyncIterator[pb.ImportRequest], context: Call
    ) -> AsyncIterator[pb.ImportResponse]:
        with TemporaryFile() as file:
            namespaces = set()
            async for request in request_iterator:
                namespaces.add(validation.namespace(request.namespace))
                if len(namespaces) > 1:
                    raise InvalidArgumentError("An import goes into one namespace.")
                file.write(request.data)
            if not namespaces:
                raise InvalidArgumentError("The file is empty.")
            async with aclosing(import_export(self._context, namespaces.pop(), file)) as steps:
                async for progress in steps:
                    yield pb.ImportResponse(**asdict(progress))

    async def Check(self, request: pb.CheckRequest, context: Call) -> pb.CheckResponse:
        violations = await find_violations(self._database, _scope(request))
        return pb.CheckResponse(
            invariants=INVARIANTS,
            violations=[
                pb.Violation(
                    invariant=each.invariant,
                    description=INVARIANTS[each.invariant],
                    namespace=each.namespace,
                    count=len(each.ids),
                    ids=each.ids[:IDS_SHOWN],
                )
                for each in violations[: limits.RESULTS]
            ],
        )

    async def GetStatus(self, request: pb.GetStatusRequest, context: Call) -> pb.GetStatusResponse:
        [skip] = validation.page_position(request.page_token, parts=1)
        found, language_model = [], None
        if not (outage := self._database.outage):
            if self._consultant:
                standing = await self._consultant.standing(_scope(request))
                fields = asdict(standing)
                fields["resting_until"] = timestamp(standing.resting_until)
                language_model = pb.LanguageModelStatus(**fields)
            found = await namespace_statuses(
                self._database,
                self._context.clock(),
                only=_scope(request),
                skip=skip,
                limit=NAMESPACES_PER_PAGE,
            )
        return pb.GetStatusResponse(
            version=version("ebbtide"),
            started_at=timestamp(self._started_at),
            store_format=FORMAT_VERSION,
            embedder=self._context.embedder.name,
            upkeep=self._upkeep,
            outage=outage or "",
            language_model=language_model,
            namespaces=[pb.NamespaceStatus(**asdict(each)) for each in found],
            next_page_token=_next_page(skip, len(found), NAMESPACES_PER_PAGE),
        )

    async def CreateKey(self, request: pb.CreateKeyRequest, context: Call) -> pb.CreateKeyResponse:
        if request.access not in _ACCESS:
            raise InvalidArgumentError("access must be read, write or admin.")
        if bool(request.namespaces) == request.all_namespaces or not all(request.namespaces):
            raise InvalidArgumentError("Either name the key's namespaces, or ask for all of them.")
        validation.count(len(request.namespaces), "The number of namespaces", default=0)
        if request.rate and not LOWEST_RATE <= request.rate <= HIGHEST_RATE:
            raise InvalidArgumentError(
                f"rate must be from {LOWEST_RATE} to {HIGHEST_RATE:,} calls a second, or 0 for "
                f"no limit, not {request.rate}."
            )
        key, secret = await self._keyring.create(
            validation.required(request.name, "name"),
            _ACCESS[request.access],
            [validation.namespace(each) for each in request.namespaces],
            request.rate,
        )
        return pb.CreateKeyResponse(key=_key(key), secret=secret)

    async def ListKeys(self, request: pb.ListKeysRequest, context: Call) -> pb.ListKeysResponse:
        [skip] = validation.page_position(request.page_token, parts=1)
        response = pb.ListKeysResponse()
        size = 0
        for key in await page_of_keys(self._database, skip, KEYS_PER_PAGE + 1):
            message = _key(key)
            size += message.ByteSize()
            if len(response.keys) == KEYS_PER_PAGE or size > limits.PAGE_BYTES:
                response.next_page_token = str(skip + len(response.keys))
                break
            response.keys.append(message)
        return response

    async def RevokeKey(self, request: pb.RevokeKeyRequest, context: Call) -> pb.RevokeKeyResponse:
        key = await self._keyring.revoke(validation.required(request.id, "id"))
        return pb.RevokeKeyResponse(key=_key(key))

    async def SetSizeLimit(
        self, request: pb.SetSizeLimitRequest, context: Call
    ) -> pb.SetSizeLimitResponse:
        if request.max_size < 0:
            raise InvalidArgumentError("max_size cannot be negative. 0 means no limit.")
        namespace = validation.namespace(request.namespace)
        limit = await set_limit(self._database, namespace, request.max_size)
        return pb.SetSizeLimitResponse(**asdict(limit))


def _scope(request: pb.CheckRequest | pb.GetStatusRequest) -> str | None:
    return None if request.all_namespaces else validation.namespace(request.namespace)


def _next_page(skip: int, found: int, page_size: int) -> str:
    return str(skip + found) if found == page_size else ""


def _key(key: ApiKey) -> pb.Key:
    return pb.Key(
        id=key.id,
        name=key.name,
        access=pb.Access.Value(f"ACCESS_{key.access.name}"),
        namespaces=key.namespaces,
        all_namespaces=key.all_namespaces,
        rate=key.rate,
        created_at=timestamp(key.created_at),
        revoked_at=timestamp(key.revoked_at),
    )
