"""Keys, their scopes, TLS and overload."""

import asyncio
import subprocess
import threading
from queue import SimpleQueue

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from ebbtide import AsyncClient, errors
from ebbtide.api import access
from ebbtide.api.listening import tls_credentials
from ebbtide.api.service import SERVICE_NAMES
from ebbtide.client.target import Target
from ebbtide.settings import Settings
from ebbtide.v1 import memory_pb2, memory_pb2_grpc

CODE = grpc.StatusCode
METHODS = {
    f"/{name}/{method.name}": method
    for name in SERVICE_NAMES
    for method in memory_pb2.DESCRIPTOR.pool.FindServiceByName(name).methods
}
ID_FIELDS = ("id", "other_id", "winner_id", "loser_id")
# Written out again here, so that lowering what a call needs takes two edits.
READERS_MAY = {"Recall", "GetMemory", "ListMemories", "GetHistory", "GetStatus"}
READERS_MAY |= {"Brief", "GetEntity", "Assess", "ListRuns", "GetPolicy"}
READERS_MAY |= {"ListDisputes", "ListChanges", "FollowChanges", "ListSubjects"}
WRITERS_MAY = READERS_MAY | {"Remember", "RememberMany", "UpdateMemory", "Link", "Feedback"}
WRITERS_MAY |= {"Resolve", "Forget", "Retract", "Restore", "Maintain", "Dream"}
WRITERS_MAY |= {"KeepBoth", "ReviewChange", "RememberConversation", "RememberDocument"}


@pytest.fixture
def channel(service):
    with grpc.insecure_channel(service.address) as opened:
        yield opened


@pytest.fixture
def send(channel):
    """Calls any method with those of the values that its request has a field for."""

    def call(path, secret, **values):
        method = METHODS[path]
        request_type = GetMessageClass(method.input_type)
        fields = method.input_type.fields_by_name
        request = request_type(**{name: each for name, each in values.items() if name in fields})
        header = [("authorization", f"Bearer {secret}")] if secret else []
        start = channel.stream_stream(path, request_type.SerializeToString)
        responses = start(iter([request]), metadata=header, timeout=120)
        try:
            return CODE.OK, next(responses) if method.name == "FollowChanges" else b"".join(
                responses
            )
        except grpc.RpcError as error:
            return error.code(), error.details().encode()
        finally:
            responses.cancel()

    return call


def key_for(client, level="admin"):
    return client.create_key("A test", level, namespaces=client.namespace)


def test_every_call_of_the_contract_has_a_stated_need(channel, memory):
    header = [("authorization", f"Bearer {key_for(memory, 'read').secret}")]
    [listed] = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(
        iter([reflection_pb2.ServerReflectionRequest(list_services="")]), metadata=header
    )
    served = {each.name for each in listed.list_services_response.service}

    assert {each for each in served if not each.startswith("grpc.")} == set(SERVICE_NAMES)
    assert METHODS.keys() == access.NEEDS.keys()


def test_every_call_refuses_no_key_a_revoked_key_and_another_tenants(send, memory, connect):
    revoked, strangers = key_for(memory), key_for(connect())
    memory.revoke_key(revoked.key.id)
    mistyped = key_for(memory).secret[:-8] + "0" * 8

    for path in METHODS:
        for secret in (None, revoked.secret, mistyped):
            assert send(path, secret, namespace=memory.namespace)[0] is CODE.UNAUTHENTICATED, path
        for namespace in (memory.namespace, ""):
            assert send(path, strangers.secret, namespace=namespace)[0] is CODE.PERMISSION_DENIED


def test_no_call_reaches_another_tenants_ids(send, memory, connect):
    notes = [{"text": f"The zanzibar scrub took {n} ms.", "judge": False} for n in range(8)]
    first, second, *_ = memory.remember_many(notes)
    run_id = memory.dream().runs[0].id
    recall_id = memory.recall("zanzibar").recall_id
    before = list(memory.export())[1:]
    stranger = connect()
    own_id = stranger.remember("Mine.", judge=False).memory.id
    secret = key_for(stranger).secret

    for path, method in METHODS.items():
        names = [each for each in ID_FIELDS if each in method.input_type.fields_by_name]
        for theirs in (first.memory.id, second.observation.id, run_id, recall_id):
            for name in names:
                ids = dict.fromkeys(names, own_id) | {name: theirs, "answer": "ANSWER_BOTH"}
                code, said = send(path, secret, namespace=stranger.namespace, helpful=True, **ids)
                assert code in (CODE.NOT_FOUND, CODE.PERMISSION_DENIED), (path, name, said)
    for path, method in METHODS.items():
        values = {"namespace": stranger.namespace, "query": "zanzibar"}
        assert b"zanzibar scrub" not in send(path, secret, **values)[1]
        if "all_namespaces" in method.input_type.fields_by_name:
            assert send(path, secret, all_namespaces=True, **values)[0] is CODE.PERMISSION_DENIED

    assert list(memory.export())[1:] == before


@pytest.mark.parametrize(("level", "may"), [("read", READERS_MAY), ("write", WRITERS_MAY)])
def test_a_key_may_do_only_what_its_level_allows(send, memory, level, may):
    secret = memory.create_key("A test", level, all_namespaces=True).secret

    allowed = {
        method.name
        for path, method in METHODS.items()
        if send(path, secret, namespace=memory.namespace)[0] is not CODE.PERMISSION_DENIED
    }

    assert allowed == may


def test_a_call_that_nobody_listed_is_for_store_wide_admins_only(memory, connect, monkeypatch):
    monkeypatch.delitem(access.NEEDS, "/ebbtide.v1.MemoryService/Recall")

    with pytest.raises(errors.PermissionDeniedError):
        connect(memory.namespace, api_key=key_for(memory).secret).recall("anything")
    assert memory.recall("anything") == []


@pytest.mark.parametrize("change", ["namespace", "revocation"])
def test_each_message_of_a_stream_is_checked(channel, memory, connect, change):
    made, other, requests = key_for(memory, "write"), connect(), SimpleQueue()
    responses = memory_pb2_grpc.MemoryServiceStub(channel).RememberMany(
        iter(requests.get, None), metadata=[("authorization", f"Bearer {made.secret}")]
    )

    def put(client, text):
        note = memory_pb2.Note(text=text, judge=False)
        requests.put(memory_pb2.RememberManyRequest(namespace=client.namespace, note=note))

    put(memory, "Allowed.")
    next(responses)
    if change == "revocation":
        memory.revoke_key(made.key.id)
    put(other if change == "namespace" else memory, "Not allowed.")
    requests.put(None)

    with pytest.raises(grpc.RpcError) as refusal:
        next(responses)
    assert refusal.value.code() in (CODE.PERMISSION_DENIED, CODE.UNAUTHENTICATED)
    assert [each.text for each in [*memory.list(), *other.list()]] == ["Allowed."]


def test_keys_are_made_listed_and_revoked_and_stored_hashed(ebbtide, memory, connect, cypher):
    secret = ebbtide("keys", "create", "agent", "-n", memory.namespace).out.strip()
    agent = connect(memory.namespace, api_key=secret)
    agent.remember("It works.", judge=False)
    [listed] = [
        k for k in ebbtide("keys", "list", "--json").json if memory.namespace in k["namespaces"]
    ]

    stored = cypher("MATCH (key:ApiKey {id: $id}) RETURN key", id=listed["id"])
    assert stored and secret[-64:] not in f"{stored} {ebbtide('keys', 'list').out}"
    assert "revoked" in ebbtide("keys", "revoke", listed["id"]).out
    with pytest.raises(errors.UnauthenticatedError, match="revoked"):
        agent.recall("anything")
    assert ebbtide("keys", "create", "for nowhere").code == 2
    assert ebbtide("keys", "revoke", "key_none").code == 3


def test_overload_is_refused_and_cancelling_frees_the_work(
    own_service, memory, connect, monkeypatch, eventually
):
    small = own_service(most_calls=4)
    begun, ended = threading.Semaphore(0), threading.Semaphore(0)

    async def never_answer(*_):
        begun.release()
        try:
            await asyncio.Event().wait()
        finally:
            ended.release()

    monkeypatch.setattr("ebbtide.api.memory_service.recall", never_answer)
    made = key_for(memory)
    tenant = connect(memory.namespace, to=small, api_key=made.secret)
    with grpc.insecure_channel(small.address) as channel:
        stuck = [
            memory_pb2_grpc.MemoryServiceStub(channel).Recall.future(
                memory_pb2.RecallRequest(namespace=memory.namespace, query="x"),
                metadata=[("authorization", f"Bearer {made.secret}")],
            )
            for _ in range(2)
        ]
        assert all(begun.acquire(timeout=60) for _ in stuck)
        with pytest.raises(grpc.RpcError, match="limit is 4"):
            memory_pb2_grpc.MemoryServiceStub(channel).GetMemory(
                memory_pb2.GetMemoryRequest(namespace=memory.namespace, id="x"),
                metadata=[("authorization", f"Bearer {made.secret}")],
            )
        assert connect(to=small).status().version
        for call in stuck:
            call.cancel()
        assert all(ended.acquire(timeout=60) for _ in stuck)

    with pytest.raises(errors.DeadlineExceededError):
        connect(to=small, timeout=3).recall("x")
    assert ended.acquire(timeout=60)
    assert tenant.status().version

    memory.revoke_key(made.key.id)

    def is_refused_by_the_other_replica():
        try:
            tenant.status()
        except errors.UnauthenticatedError:
            return True

    eventually(is_refused_by_the_other_replica, seconds=10)


@pytest.fixture
def certificate(tmp_path):
    files = {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem"}
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", files["tls_cert"], "-keyout", files["tls_key"]],
        check=True,
        capture_output=True,
    )
    return files


def test_tls_serves_only_clients_that_speak_it_and_trust_it(own_service, connect, certificate):
    secure = own_service(**certificate)

    async def ask():
        options = {"address": secure.address, "api_key": secure.api_key}
        async with AsyncClient("tls", tls=certificate["tls_cert"], **options) as client:
            return await client.status()

    assert connect(to=secure, tls=certificate["tls_cert"]).status().version
    assert asyncio.run(ask()).version
    for wrong in (False, True):
        with pytest.raises(errors.UnavailableError, match="EBBTIDE_TLS"):
            connect(to=secure, tls=wrong).status()


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "memory.example"])
def test_listening_beyond_loopback_takes_tls_or_a_setting(host, certificate):
    address = f"{host}:7683"

    with pytest.raises(errors.FailedPreconditionError, match="EBBTIDE_ALLOW_PLAINTEXT"):
        tls_credentials(Settings(address=address))
    assert tls_credentials(Settings(address=address, allow_plaintext=True)) is None
    assert tls_credentials(Settings(address=address, **certificate))


def test_half_or_wrong_tls_settings_are_named(certificate):
    cert = certificate["tls_cert"]
    for files in ({"tls_cert": cert}, {"tls_cert": cert, "tls_key": cert}):
        with pytest.raises(errors.InvalidArgumentError, match="EBBTIDE_TLS_KEY"):
            tls_credentials(Settings(**files))


def test_a_client_sends_its_key_to_another_machine_only_under_tls(monkeypatch):
    assert Target("memory.example:7683", "key").credentials
    assert not Target("127.0.0.1:7683", "key").credentials
    monkeypatch.setenv("EBBTIDE_TLS", "false")
    assert not Target("memory.example:7683", "key").credentials
