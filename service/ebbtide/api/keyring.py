"""Makes keys, and tells which one a call carries."""

import asyncio
import hashlib
import hmac
import logging
import re
import secrets
import time
from collections.abc import Sequence
from weakref import WeakValueDictionary

from ebbtide.core.context import Clock
from ebbtide.errors import NotFoundError, UnauthenticatedError
from ebbtide_graph.admin import keys
from ebbtide_graph.admin.keys import Access, ApiKey
from ebbtide_graph.database import Database
from ebbtide_graph.records import new_id

# How long a replica trusts what it read of a key, and so how late it may learn of a revocation.
TRUSTED_SECONDS = 1.0
ADMIN_KEY_ID = "admin"

_SECRET = re.compile(r"ebbtide_(?P<id>key_[0-9a-f]{20})_[0-9a-f]{64}")

log = logging.getLogger(__name__)


class Keyring:
    def __init__(self, database: Database, admin_secret: str, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._admin = ApiKey(
            id=ADMIN_KEY_ID,
            name="The service's own key",
            secret_hash=_hash(admin_secret),
            access=Access.ADMIN,
            all_namespaces=True,
            created_at=clock(),
        )
        self._known: dict[str, tuple[ApiKey, float]] = {}
        self._reading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def identify(self, authorization: str) -> ApiKey:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "bearer":
            given = _hash(secret)
            if hmac.compare_digest(given, self._admin.secret_hash):
                return self._admin
            parts = _SECRET.fullmatch(secret)
            key = await self._read(parts["id"]) if parts else None
            if key and hmac.compare_digest(given, key.secret_hash):
                if key.revoked_at:
                    raise UnauthenticatedError("This key was revoked.", reason="KEY_REVOKED")
                return key
        raise UnauthenticatedError(
            'The call needs a valid key, in the header "authorization: Bearer KEY".'
        )

    async def create(
        self, name: str, access: Access, namespaces: Sequence[str], rate: float = 0
    ) -> tuple[ApiKey, str]:
        """The key and its secret. With no namespaces it is for all of them."""
        key_id = new_id("key")
        secret = f"ebbtide_{key_id}_{secrets.token_hex(32)}"
        key = ApiKey(
            id=key_id,
            name=name,
            secret_hash=_hash(secret),
            access=access,
            namespaces=tuple(dict.fromkeys(namespaces)),
            all_namespaces=not namespaces,
            rate=rate,
            created_at=self._clock(),
        )
        await keys.create_key(self._database, key)
        log.info("A key was made.", extra={"key": key_id, "access": access})
        return key, secret

    async def revoke(self, key_id: str) -> ApiKey:
        key = await keys.revoke_key(self._database, key_id, self._clock())
        if key is None:
            raise NotFoundError("There is no key with that id.", reason="API_KEY_NOT_FOUND")
        self._known[key_id] = key, time.monotonic()
        log.info("A key was revoked.", extra={"key": key_id})
        return key

    async def _read(self, key_id: str) -> ApiKey | None:
        asked_at = time.monotonic()
        # One read serves all the calls that come with a key at once.
        async with self._reading.setdefault(key_id, asyncio.Lock()):
            known, read_at = self._known.get(key_id, (None, 0.0))
            if known and (known.revoked_at or asked_at - read_at < TRUSTED_SECONDS):
                return known
            now = time.monotonic()
            key = await keys.read_key(self._database, key_id)
        # A revocation that came during the read is newer than what was read.
        if key and self._known.get(key_id, (None, 0.0))[1] <= now:
            self._known[key_id] = key, now
        return key


def _hash(secret: str) -> str:
    """A fast hash is enough, as what is stored comes from 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
