"""The pinned jars of Neo4j and its Browser, downloaded once into a cache that all homes share."""

import hashlib
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from ebbtide_graph.private.errors import PrivateNeo4jError

NEO4J_VERSION = "2026.08.1"
BROWSER_VERSION = "5.24.0"
PINS_FILE = Path(__file__).with_name("jars.txt")

_PARALLEL_DOWNLOADS = 8
_DOWNLOAD_RETRIES = 2


@dataclass(frozen=True)
class Jar:
    sha256: str
    size: int
    path: str  # Relative to the root of a Maven repository.

    def within(self, folder: Path) -> Path:
        return folder / PurePosixPath(self.path).name

    def is_intact(self, folder: Path) -> bool:
        try:
            with self.within(folder).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except FileNotFoundError:
            return False


def pinned_jars() -> list[Jar]:
    rows = (line.split() for line in PINS_FILE.read_text().splitlines())
    return [Jar(sha256, int(size), path) for sha256, size, path in rows]


def fetch_jars(
    jars: Sequence[Jar], folder: Path, mirror: str | None, checkpoint: Callable[[], None]
) -> list[Path]:
    """Return the jars' files in `folder`, after downloading those missing or damaged.

    `checkpoint` is called before each download, and calls off the rest by raising.
    """
    if not all(jar.is_intact(folder) for jar in jars):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "download.lock"):
            # Another process may have fetched them while this one waited.
            if wanted := [jar for jar in jars if not jar.is_intact(folder)]:
                _download_all(wanted, folder, mirror, checkpoint)
    return [jar.within(folder) for jar in jars]


def _download_all(
    jars: Sequence[Jar], folder: Path, mirror: str | None, checkpoint: Callable[[], None]
) -> None:
    # Imported here, since they are slow to load and only a first start needs them.
    import pooch  # type: ignore[import-untyped]
    from jgo.constants import MAVEN_CENTRAL_URL
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    repository = (mirror or MAVEN_CENTRAL_URL).rstrip("/")
    shown = re.sub(r"//[^/]*@", "//", repository)  # A mirror's address may hold a password.
    if not repository.startswith(("https://", "http://")):
        raise PrivateNeo4jError(f"The Maven mirror must be an http(s) address, not {shown!r}.")
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.create(
        path=folder,
        base_url=repository,
        registry={jar.within(folder).name: f"sha256:{jar.sha256}" for jar in jars},
        urls={jar.within(folder).name: f"{repository}/{jar.path}" for jar in jars},
        retry_if_failed=_DOWNLOAD_RETRIES,
    )
    downloader = pooch.HTTPDownloader(chunk_size=1 << 16)

    def download(jar: Jar) -> int:
        checkpoint()
        try:
            fetcher.fetch(jar.within(folder).name, downloader=downloader)
        except OSError as error:
            reason = str(error).replace(repository, shown)
            raise PrivateNeo4jError(
                f"Could not download {jar.path} from {shown}: {reason}"
            ) from None
        except ValueError:
            raise PrivateNeo4jError(
                f"{jar.path} from {shown} does not match its pinned SHA-256 checksum, so it was "
                "discarded. The mirror, or a proxy on the way, serves a different file."
            ) from None
        return jar.size

    progress = Progress(
        f"Downloading Neo4j {NEO4J_VERSION}",
        BarColumn(),
        DownloadColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    with progress, ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
        task = progress.add_task("", total=sum(jar.size for jar in jars))
        try:
            for done in as_completed([pool.submit(download, jar) for jar in jars]):
                progress.advance(task, done.result())
        finally:
            pool.shutdown(cancel_futures=True)
