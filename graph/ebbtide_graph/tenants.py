"""Whose work is running, and how much of a shared resource each tenant has had lately."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# The service's own work, such as looking up a key. No namespace has this name.
NO_TENANT = ""
HALF_LIFE_SECONDS = 1.0
# For this long after its last turn, a tenant is expected back.
PRESENT_SECONDS = 10.0

# The namespace that the running task works for. The tasks that it starts inherit it.
tenant: ContextVar[str] = ContextVar("tenant", default=NO_TENANT)


@contextmanager
def working_for(namespace: str) -> Iterator[None]:
    token = tenant.set(namespace)
    try:
        yield
    finally:
        tenant.reset(token)


@dataclass(slots=True)
class _Account:
    changed_at: float
    held: int = 0
    load_then: float = 0.0

    def load(self, now: float) -> float:
        kept: float = 0.5 ** ((now - self.changed_at) / HALF_LIFE_SECONDS)
        return kept * self.load_then + (1 - kept) * self.held

    def is_present(self, now: float) -> bool:
        return self.held > 0 or now - self.changed_at < PRESENT_SECONDS


class Accounts:
    """A tenant's load is a moving average of what it holds, so a long turn counts for more."""

    def __init__(self) -> None:
        self._accounts: dict[str, _Account] = {}
        self._swept_at = time.monotonic()

    def hold(self, name: str, amount: int) -> None:
        """A negative amount gives back."""
        now = time.monotonic()
        account = self._accounts.setdefault(name, _Account(now))
        account.load_then, account.changed_at = account.load(now), now
        account.held += amount
        if now - self._swept_at > PRESENT_SECONDS:
            self._accounts = {x: each for x, each in self._accounts.items() if each.is_present(now)}
            self._swept_at = now

    def held(self, name: str) -> int:
        return self._accounts[name].held if name in self._accounts else 0

    def load(self, name: str) -> float:
        return self._accounts[name].load(time.monotonic()) if name in self._accounts else 0.0

    def crowds_others(self, name: str, share: int) -> bool:
        """Whether it keeps a good part of a share busy, while another tenant is present."""
        if name == NO_TENANT or self.load(name) < share / 4:
            return False
        now = time.monotonic()
        return any(
            other not in (name, NO_TENANT) and account.is_present(now)
            for other, account in self._accounts.items()
        )
