class StoreError(Exception):
    """The store cannot do what was asked. The message names the cause."""


class StoreUnavailableError(StoreError):
    """Neo4j is away or too busy. A write that met this may or may not have been applied."""


class DatabaseStoppedError(StoreUnavailableError):
    """Neo4j failed to write. It still runs, but refuses every statement until it is restarted."""


class OutOfMemoryError(StoreUnavailableError):
    """Neo4j's heap was too small for what it was asked."""


class NamespaceFullError(StoreError):
    """The notes would take the namespace past its size limit."""


class NamespaceClosedError(StoreUnavailableError):
    """The namespace is being erased or imported, and takes no other writes meanwhile."""


class IncompatibleStoreError(StoreError):
    """The server, the graph's format or its embedder does not suit this service."""


class RevisionMovedError(StoreError):
    """Another writer committed to the namespace after the draft was begun."""


class LeaseLostError(StoreError):
    """Another worker has taken over the namespace's upkeep."""
