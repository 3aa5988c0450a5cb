"""Who may make which call. A call that is not listed needs an admin key for the whole store."""

from google.protobuf.message import Message

from ebbtide.api import validation
from ebbtide.errors import PermissionDeniedError
from ebbtide_graph.admin.keys import Access, ApiKey

_CALLS = {
    Access.READ: {
        "MemoryService": "Recall Brief GetEntity GetMemory ListMemories GetHistory",
        "AdminService": "GetStatus",
        "UpkeepService": "Assess ListRuns GetPolicy",
        "ReviewService": "ListDisputes ListChanges FollowChanges ListSubjects",
    },
    Access.WRITE: {
        "MemoryService": (
            "Remember RememberMany RememberConversation RememberDocument "
            "UpdateMemory Link Feedback Resolve Forget Retract Restore"
        ),
        "UpkeepService": "Maintain Dream",
        "ReviewService": "KeepBoth ReviewChange",
    },
    Access.ADMIN: {
        "AdminService": (
            "Erase EraseNamespace Export Import Check CreateKey ListKeys RevokeKey SetSizeLimit"
        ),
        "UpkeepService": "UndoRun UpdatePolicy",
    },
}
NEEDS = {
    f"/ebbtide.v1.{service}/{method}": access
    for access, services in _CALLS.items()
    for service, methods in services.items()
    for method in methods.split()
}
# A tenant must not lift its own limit.
FOR_OPERATORS = "/ebbtide.v1.AdminService/SetSizeLimit"
OPEN_TO_ALL = "/grpc.health.v1.Health/"
OPEN_TO_ANY_KEY = "/grpc.reflection.v1alpha.ServerReflection/"


def check_call(key: ApiKey, method: str) -> None:
    if method.startswith(OPEN_TO_ANY_KEY):
        return
    needed = NEEDS.get(method, Access.ADMIN)
    if not key.access.includes(needed):
        raise PermissionDeniedError(
            f"{method.rpartition('/')[2]} needs {needed} access, and this key has {key.access}.",
            reason="ACCESS_TOO_LOW",
        )


def check_request(key: ApiKey, method: str, request: Message) -> None:
    if key.all_namespaces or method.startswith(OPEN_TO_ANY_KEY):
        return
    name = getattr(request, "namespace", None)
    is_for_tenants = method in NEEDS and method != FOR_OPERATORS
    if name is None or not is_for_tenants or getattr(request, "all_namespaces", False):
        raise PermissionDeniedError(
            "This concerns the whole store, and the key is only for some namespaces.",
            reason="NAMESPACE_FORBIDDEN",
        )
    if (name or validation.DEFAULT_NAMESPACE) not in key.namespaces:
        raise PermissionDeniedError(
            f"This key is not for the namespace {validation.namespace(name)!r}.",
            reason="NAMESPACE_FORBIDDEN",
        )
