"""Locates the programs, the corpus and the cache, in a checkout or an installed package.

An installed package has `bin/` and `attacks/` in `PACKAGE_DIR`. A checkout has `attacks/` at its
root and the programs in `build/bin`, or in `$STOCKADE_BUILD_DIR/bin`.
"""

import os
import shutil
from pathlib import Path

from stockade_audit.core.errors import UsageError

PACKAGE_DIR = Path(__file__).resolve().parents[1]


def find_checkout() -> Path | None:
    """Return the root of the source tree, or None in an installed package."""
    root = PACKAGE_DIR.parent.parent
    return root if PACKAGE_DIR.parent.name == "harness" and (root / "attacks").is_dir() else None


def get_corpus_dir() -> Path:
    """Return the directory of the built-in cases."""
    return (find_checkout() or PACKAGE_DIR) / "attacks"


def get_bin_dir() -> Path:
    """Return the directory of the programs that were built with this package."""
    if build_dir := os.environ.get("STOCKADE_BUILD_DIR"):
        return Path(build_dir).resolve() / "bin"
    checkout = find_checkout()
    return checkout / "build" / "bin" if checkout else PACKAGE_DIR / "bin"


def find_program(name: str) -> Path:
    """Return the path of the project's program `name`, from `get_bin_dir()` or else PATH."""
    path = shutil.which(name, path=get_bin_dir()) or shutil.which(name)
    if not path:
        raise UsageError(
            f"cannot find {name} in {get_bin_dir()} or in PATH; build it with ci/build"
        )
    return Path(path).absolute()


def get_cache_dir() -> Path:
    """Create and return the cache directory: `$STOCKADE_CACHE_DIR`, else the user's cache."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("STOCKADE_CACHE_DIR") or base / "stockade-audit").resolve()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot create the cache {path}: {error.strerror}; set STOCKADE_CACHE_DIR"
        ) from error
    return path


def get_secret_file() -> Path:
    """Return the file of the secret from which program keys derive. Trials cannot read it."""
    return get_cache_dir() / "secret"
