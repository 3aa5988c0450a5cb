"""The service's settings. Each is read from the environment variable EBBTIDE_<NAME>."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from ebbtide.home import default_home

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Neo4jSettings(BaseSettings):
    """A Neo4j of the user's own, from NEO4J_<NAME>. With no URI a private one is run."""

    model_config = SettingsConfigDict(env_prefix="NEO4J_", env_ignore_empty=True)

    uri: str | None = None
    username: str = "neo4j"
    password: SecretStr = SecretStr("")
    database: str = "neo4j"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EBBTIDE_", env_ignore_empty=True)

    home: Path = Field(default_factory=default_home)
    cache: Path = user_cache_path("ebbtide")
    # Unset means the default port, or any free one if another service has that.
    address: str | None = None
    api_key: SecretStr | None = None
    embedder: str = DEFAULT_EMBEDDER
    reranker: str = DEFAULT_RERANKER
    maven_mirror: str | None = None
    # Whether this process runs the self-assessment loop.
    upkeep: bool = True
    # How often the loop looks for namespaces that are due.
    upkeep_tick_seconds: float = Field(default=0.5, gt=0, le=3600)
    # The share of the time that upkeep may take while requests keep coming.
    upkeep_share: float = Field(default=0.05, gt=0, le=1)
    # How long after a worker dies another may take over its namespaces.
    upkeep_lease_seconds: float = Field(default=15, gt=0, le=3600)
    # PEM files: the certificate chain and its private key.
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    # Lets the service listen beyond loopback with no TLS, as behind a proxy that adds it.
    allow_plaintext: bool = False
    most_calls: int = Field(default=256, ge=1)
    # Serves Prometheus metrics on this port of loopback.
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    neo4j: Neo4jSettings = Field(default_factory=Neo4jSettings)
