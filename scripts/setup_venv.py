"""Install the checkout into .venv unless it is up to date. Needs only the standard library."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
UV = VENV / "bin" / "uv"
CONSTRAINTS = "constraints.txt"  # Relative, because uv splits this option at spaces.
INSTALLED = VENV / "ebbtide-installed"  # A fingerprint, then the extras installed under it.
UNFINISHED = VENV / "ebbtide-unfinished"


def fingerprint() -> str:
    """Changes with the dependencies, and when the checkout moves or its Python is replaced."""
    place = f"{ROOT} {sys.version_info[:2]}".encode()
    declared = (ROOT / "pyproject.toml").read_bytes() + (ROOT / CONSTRAINTS).read_bytes()
    return hashlib.sha256(place + declared).hexdigest()


def is_current(extras: list[str]) -> bool:
    try:
        return PYTHON.exists() and {fingerprint(), *extras} <= set(INSTALLED.read_text().split())
    except FileNotFoundError:
        return False


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)


def fetch_uv() -> None:
    """Put uv in .venv in one step, so that an interruption cannot leave half of it there."""
    with tempfile.TemporaryDirectory(dir=VENV) as scratch:
        fetched = Path(scratch) / "bin" / "uv"
        if own_uv := shutil.which("uv"):
            fetched.parent.mkdir()
            fetched.symlink_to(Path(own_uv).absolute())
        else:
            run(sys.executable, "-m", "venv", scratch)
            pip = fetched.with_name("python"), "-m", "pip"
            run(*pip, "install", "--quiet", "--constraint", CONSTRAINTS, "uv")
        fetched.replace(UV)


def forget_unfinished_packages() -> None:
    """An interrupted install can leave packages that look complete and are not."""
    began = UNFINISHED.stat().st_mtime
    for metadata in VENV.glob("lib/*/site-packages/*.dist-info"):
        if metadata.stat().st_mtime >= began:
            shutil.rmtree(metadata)


def install(extras: list[str]) -> None:
    print(f"Installing Ebbtide and its dependencies into {VENV}", flush=True)
    before = INSTALLED.read_text().split() if INSTALLED.exists() else []
    extras = sorted({*extras, *before[1:]})
    wanted = fingerprint()
    libraries = VENV / "lib" / f"python3.{sys.version_info.minor}"
    if not (PYTHON.exists() and libraries.exists()):
        # It is new, its Python is gone, or it was made with one that lacks the wheels.
        for stale in PYTHON.parent.glob("python*"):
            stale.unlink()
        for stale in set(VENV.glob("lib/python*")) - {libraries}:
            shutil.rmtree(stale)
        venv.create(VENV, symlinks=True)
    if not UV.exists():
        fetch_uv()
    if UNFINISHED.exists():
        forget_unfinished_packages()
    INSTALLED.unlink(missing_ok=True)
    UNFINISHED.touch()
    project = f".[{','.join(extras)}]" if extras else "."
    tested = "--constraint", CONSTRAINTS, "--build-constraint", CONSTRAINTS
    run(UV, "pip", "install", "--python", PYTHON, *tested, "--editable", project)
    UNFINISHED.write_text(" ".join([wanted, *extras]))
    UNFINISHED.replace(INSTALLED)


def main(extras: list[str]) -> None:
    if is_current(extras):
        return
    VENV.mkdir(exist_ok=True)
    with (VENV / "ebbtide-setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_current(extras):
            install(extras)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed for the reason above. Run the same command again to carry on.")
    except KeyboardInterrupt:
        sys.exit("Set-up was interrupted. Run the same command again to carry on.")
