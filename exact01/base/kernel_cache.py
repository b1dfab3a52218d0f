"""Compiled kernels on disk.

numba's own cache fails on a damaged file or a full disk, and misses an edit to a callee in another file. Its
index can also come to name the wrong file when two processes write at once. Here each kernel has one file,
named for everything that its code depends on, and sealed with a checksum.
"""

import hashlib
import pickle
import re
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from exact01.base import compiling
from exact01.base.errors import InputError
from exact01.base.files import write_atomically
from exact01.base.version import __version__

CHECKSUM_BYTES = 32
POLL_SECONDS = 0.05  # while another process compiles the kernel
# Parsing would add a tenth of a second to every start. A test checks this pattern against the parser.
_IMPORT = re.compile(rb"^ *(?:from ([\w.]+) )?import (\([^)]*|.*)", re.MULTILINE)


@cache
def _read_module(name: str, root: Path) -> tuple[bytes, set[str]] | None:
    """The checksum of a module's source, and every name in it that may be an imported module."""
    stem = root.joinpath(*name.split("."))
    path = next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)
    if path is None:
        return None
    source, imported = path.read_bytes(), set()
    for parent, names in _IMPORT.findall(source):
        prefix = parent + b"." if parent else b""
        imported |= {parent, *(prefix + word for word in re.findall(rb"[\w.]+", names))}
    package = name.partition(".")[0]
    own = {other for other in map(bytes.decode, imported) if other.partition(".")[0] == package}
    return hashlib.sha256(source).digest(), own


def dependencies(module: str, root: Path) -> dict[str, bytes]:
    """The checksums of a module and of all in its package that it imports, directly or not.

    numba compiles callees and constants into a kernel, and either may come from any of them.
    """
    checksums, waiting = {}, {module}
    while waiting:
        if (name := waiting.pop()) not in checksums and (found := _read_module(name, root)):
            checksums[name] = found[0]
            waiting |= found[1]
    return checksums


@cache
def _sources_digest(module: str, file: str) -> str:
    root = Path(file).parents[module.count(".")]
    own = hashlib.sha256(Path(file).read_bytes()).digest()
    return hashlib.sha256(repr((own, sorted(dependencies(module, root).items()))).encode()).hexdigest()


class KernelCache(NullCache):
    """A file that cannot be read counts as absent, and one that cannot be written costs only a note."""

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[Any], None]) -> None:
        self._function, self._on_miss = function, on_miss
        # Taken as the module is imported, in case its files change while the program runs.
        self._sources = _sources_digest(function.__module__, function.__code__.co_filename)
        try:
            self._format = CompileResultCacheImpl(function)
        except RuntimeError:  # numba found no folder that can be written
            self._format = None

    def _path(self, signature: Any, context: Any) -> Path:
        versions = __version__, numba.__version__, llvmlite.__version__, np.__version__, sys.version
        compiler = numba.config.OPT, numba.config.BOUNDSCHECK, context.codegen().magic_tuple()
        key = self._sources, self._function.__module__, signature, versions, compiler
        name = f"{self._function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}.kernel"
        return Path(self._format.locator.get_cache_path(), name)

    def _read(self, signature: Any, context: Any) -> bytes | None:
        try:
            sealed = self._path(signature, context).read_bytes() if self._format else b""
        except OSError:
            return None
        checksum, content = sealed[:CHECKSUM_BYTES], sealed[CHECKSUM_BYTES:]
        return content if hashlib.sha256(content).digest() == checksum else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = self._read(signature, context)
        if content is None:
            self._on_miss(signature)
        while content is None and self._format and compiling.is_delegated(self._function.__module__):
            compiling.check_not_cancelled()
            time.sleep(POLL_SECONDS)
            content = self._read(signature, context)
        if content is None:
            return None
        # Loading needs only the runtime. numba would import its whole compiler, which takes far longer.
        rtsys.initialize(context)
        return self._format.rebuild(context, pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._format is None:
            compiling.announce_unsaved("no folder for it can be written")
        elif self._format.check_cachable(compiled):
            content = dumps(self._format.reduce(compiled))
            path = self._path(signature, compiled.target_context)
            try:
                write_atomically(path, hashlib.sha256(content).digest() + content)
            except InputError as error:
                compiling.announce_unsaved(str(error))
