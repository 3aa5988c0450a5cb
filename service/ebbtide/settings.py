"""The service's settings. Each is read from the environment variable EBBTIDE_<NAME>."""

from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path
from pydantic import Field, FilePath, Json, JsonValue, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from ebbtide.home import default_home

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# As the environment would give it.
_LLM_OPTIONS: Any = '{"temperature": 0, "max_tokens": 1000}'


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
    # The private Neo4j's, as Java writes it.
    neo4j_heap: str = Field(default="1g", pattern=r"^[1-9][0-9]*[mMgG]$")
    # Where Prometheus metrics are served, if a port is given.
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    # An OpenAI-compatible endpoint, up to "/chat/completions". Unset means no language model.
    llm_url: str | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    # For all replicas together, in each day of UTC.
    llm_daily_requests: int = Field(default=500, ge=1, le=10**9)
    llm_timeout_seconds: float = Field(default=120, gt=0, le=600)
    # Further fields of each request.
    llm_options: Json[dict[str, JsonValue]] = Field(default=_LLM_OPTIONS)
    llm_proxy: SecretStr | None = None
    llm_allow_plaintext: bool = False
    neo4j: Neo4jSettings = Field(default_factory=Neo4jSettings)
