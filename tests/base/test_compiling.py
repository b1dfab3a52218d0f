"""Kernels compile off the clock and with a note, and a bad cache costs only time."""

import ast
import errno
import signal
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

import pytest

from exact01.base import compiling, kernel_cache
from exact01.base.compiling import announce_kernel
from exact01.base.run import Run

SOURCE = """
from exact01.base.jit import kernel
from sample.callee import step

@kernel
def after(number, log=None):
    return number + step()
"""
CALLEE = """
from exact01.base.jit import inlined
from sample.far import (
    layout,
)

@inlined
def step():
    return {} * layout.UNIT
"""
MODULES = ["sample", "sample.far", "sample.far.layout", "sample.callee", "sample.kernels"]


class Folder:
    """A package with a kernel. Each `load` stands for a new process."""

    def __init__(self, root):
        self.path, self.notes = root / "sample", []
        (self.path / "far").mkdir(parents=True)
        (self.path / "kernels.py").write_text(SOURCE)
        self.set_step(1)
        self.set_unit(1)

    def set_step(self, step):
        (self.path / "callee.py").write_text(CALLEE.format(step))

    def set_unit(self, unit):
        (self.path / "far" / "layout.py").write_text(f"UNIT = {unit}")

    def forget(self):
        for name in MODULES:
            sys.modules.pop(name, None)

    def load(self):
        kernel_cache._sources_digest.cache_clear()
        kernel_cache._read_module.cache_clear()
        compiling._announced.clear()
        self.forget()
        return import_module("sample.kernels").after

    def run(self, *arguments):
        self.notes.clear()
        with compiling.announcing_to(self.notes.append):
            return self.load()(*arguments)

    def files(self):
        return list(self.path.rglob("*.kernel"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setattr(compiling, "announce_kernel", announce_kernel)
    monkeypatch.setattr(compiling, "_announced", set())
    monkeypatch.setattr(compiling, "_unsaved_reason", None)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    yield (folder := Folder(tmp_path))
    folder.forget()


def test_a_kernel_is_announced_when_compiled_and_not_when_loaded(folder):
    assert folder.run(1, None) == 2
    assert folder.notes == [f"compiling sample.kernels (about 5 s); {compiling.ADVICE}"]
    assert (folder.run(1, None), folder.notes) == (2, [])
    assert folder.run(1.5, 0) == 2.5
    assert (
        folder.notes[0].startswith("compiling sample.kernels for certificates") and len(folder.files()) == 2
    )


def test_an_edit_to_a_callee_in_another_file_takes_effect(folder):
    folder.run(1, None)
    folder.set_step(10)
    assert folder.run(1, None) == 11


def test_an_edit_to_a_constant_in_another_folder_takes_effect(folder):
    folder.run(1, None)
    folder.set_unit(7)
    assert folder.run(1, None) == 8


def test_another_version_compiles_again(folder, monkeypatch):
    folder.run(1, None)
    monkeypatch.setattr(kernel_cache, "__version__", "99.0")
    assert folder.run(1, None) == 2 and len(folder.notes) == 1


def test_the_key_covers_every_import_that_the_parser_finds():
    root = Path(kernel_cache.__file__).parents[2]
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (root / "exact01").rglob("*.py")
    }
    for module, path in paths.items():
        imported = {module}
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
        covered = kernel_cache.dependencies(module, root).keys()
        for other in imported & paths.keys():
            assert kernel_cache.dependencies(other, root).keys() | {other} <= covered, (module, other)


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-100], flipped])
def test_a_damaged_file_is_rebuilt(folder, damage):
    folder.run(1, None)
    [path] = folder.files()
    path.write_bytes(damage(path.read_bytes()))
    assert folder.run(1, None) == 2 and len(folder.notes) == 1
    assert (folder.run(1, None), folder.notes) == (2, [])


def test_a_full_disk_costs_a_note_and_leaves_no_file(folder, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", no_room)
    assert folder.run(1, None) == 2
    assert "No space left on device" in folder.notes[-1] and "No space" in compiling.unsaved_reason()
    assert list((folder.path / "__pycache__").iterdir()) == []


def test_it_runs_where_no_folder_can_be_written(folder, monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert folder.run(1, None) == 2
    assert "NUMBA_CACHE_DIR" in folder.notes[-1]


def test_the_clock_stands_still_while_any_thread_compiles(folder):
    after, readings = folder.load(), []

    def read_twice(note):
        readings.extend([run.elapsed, run.elapsed])

    with Run() as run, compiling.announcing_to(read_twice):
        thread = threading.Thread(target=after, args=(1, None))
        thread.start()
        thread.join()
    assert readings[0] == readings[1] < run.elapsed


def test_a_small_solve_loads_only_what_it_uses():
    script = """
import sys
from exact01.base.jit import Kernel
from exact01.cli.main import main

main(["solve", "haberman", "--threads", "1"])
modules = [module for name, module in sys.modules.items() if name.startswith("exact01")]
values = [value for module in modules for value in vars(module).values()]
print(*sorted({value.__module__ for value in values if isinstance(value, Kernel) and value.signatures}))
print(*sys.modules)
"""
    *_, called, imported = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert [name for name in called.split() if ".engines." in name and "heuristics" not in name] == [
        "exact01.engines.boxes.kernel"
    ]
    unneeded = {
        "exact01.supervision.checkpoint",
        "exact01.runtime.recording.certificate",
        "matplotlib",
        "scipy.optimize",
        "sklearn",
        "pandas",
    }
    assert unneeded & set(imported.split()) == set()


def test_a_kernel_that_another_process_is_compiling_is_awaited_and_loaded(folder):
    folder.run(1, None)
    [path] = folder.files()
    hidden, asked = path.rename(path.with_suffix(".hidden")), []

    def finish_at_the_second_call(module):
        asked.append(module)
        return len(asked) < 2 or bool(hidden.rename(path))

    after = folder.load()
    with compiling.delegating_to(finish_at_the_second_call):
        assert after(1, None) == 2
    assert asked == ["sample.kernels"] * 2 and not after.stats.cache_misses


def test_a_signal_ends_a_compilation_and_the_next_one_goes_ahead(folder):
    kernel = folder.load()
    with Run(progress=lambda progress: signal.raise_signal(signal.SIGINT)) as run:
        with run.stoppable():
            kernel(1)
        assert run.interrupted and not kernel.signatures
        assert kernel(1) == 2


def test_a_signal_ends_the_wait_for_another_process(folder):
    def is_compiling(module):
        if not run.interrupted:
            signal.raise_signal(signal.SIGINT)
        return True

    with Run() as run, compiling.delegating_to(is_compiling), pytest.raises(KeyboardInterrupt):
        folder.run(1)
    assert folder.run(1) == 2
