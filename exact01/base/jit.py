"""How numba kernels are compiled: at their first call, off the clock, and only once on a machine."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.datamodel import models, register_default
from numba.core.registry import CPUDispatcher
from numba.core.types.containers import NamedTuple as NamedTupleType

from exact01.base import compiling
from exact01.base.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# A callee without its own flag inherits the caller's fastmath, so it is always spelled out.
_FLAGS = {"nogil": True, "fastmath": False, "error_model": "numpy"}


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of objects, and looking through them would add a tenth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Cancelling(event.Listener):
    """Ends a cancelled compilation at its next pass, on whichever thread it runs."""

    def on_start(self, _: event.Event) -> None:
        compiling.check_not_cancelled()

    def on_end(self, _: event.Event) -> None:
        pass


class _HelperLibrary(JITCodeLibrary):
    """Code that is only ever linked into kernels. It is optimised and turned into machine code there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    """numba would make machine code of each helper, and again within every helper that calls it."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        self.state.library = _HelperLibrary(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        # With no machine code to call, any built-in function of its own can stand for the helper.
        compiled = super().compile_extra(function)._replace(entry_point=object().__sizeof__)
        context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
        return compiled


@register_default(NamedTupleType)
def _tuple_model(manager: Any, kind: Any) -> Any:
    is_ours = kind.instance_class.__module__.startswith("exact01.")
    return (_WholeTupleModel if is_ours else models.TupleModel)(manager, kind)


class _WholeTupleModel(models.TupleModel):
    """Passed as one value. numba would take its arrays apart into hundreds of numbers at every call."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


class Kernel(CPUDispatcher):
    """What `numba.njit` makes, with our cache and a clock that stops while it compiles or loads."""

    def __init__(self, function: Callable[..., Any], **flags: bool) -> None:
        super().__init__(function, locals={}, targetoptions={"nopython": True, **_FLAGS, **flags})
        self._cache = KernelCache(function, on_miss=self._announce)

    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> Any:
        # The first call in a process also looks for numba's extensions, which outlasts a small solve.
        with compiling.off_the_clock():
            return super()._compile_for_args(*arguments, **keywords)

    def typeof_pyval(self, value: Any) -> Any:
        # numba asks this once for each kind of argument, as part of loading a kernel.
        with compiling.off_the_clock():
            return super().typeof_pyval(value)

    def compile(self, signature: Any) -> Any:
        cancelling = event.install_listener("numba:run_pass", _Cancelling())
        with compiling.off_the_clock(), _without_garbage_collection(), cancelling:
            return super().compile(signature)

    def _announce(self, argument_types: Any) -> None:
        # A kernel that takes a `log` is compiled apart for runs that record a proof.
        named = dict(zip(self.py_func.__code__.co_varnames, argument_types, strict=False))
        compiling.announce_kernel(self.py_func.__module__, named.get("log", types.none) != types.none)


def _compiled(function: Function, **flags: bool) -> Function:
    return function if numba.config.DISABLE_JIT else cast(Function, Kernel(function, **flags))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _compiled(function, no_cfunc_wrapper=True)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so needs no atomic reference counts in its loops."""
    return _compiled(function, no_cfunc_wrapper=True, _nrt=False)


class _Helper(CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # numba would compile it again for each constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


def _helper(function: Function, **flags: bool) -> Function:
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    if numba.config.DISABLE_JIT:
        return function
    options = {"nopython": True, **_FLAGS, **bare, **flags}
    return cast(Function, _Helper(function, {}, options, pipeline_class=_HelperCompiler))


def subroutine(function: Function) -> Function:
    """Compile a large helper once, for kernels to call from several places. It allocates nothing."""
    return _helper(function)


def allocating_subroutine(function: Function) -> Function:
    """A `subroutine` that makes arrays, which only a `kernel` may call."""
    return _helper(function, _nrt=True)


def inlined(function: Function) -> Function:
    """Compile a helper, which allocates nothing, into the kernels that call it."""
    return _helper(function, forceinline=True)
