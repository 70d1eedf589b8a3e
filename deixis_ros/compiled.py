"""How the hot paths are compiled. `NUMBA_DISABLE_JIT=1` runs the very same code as plain Python."""

import functools
import hashlib
import inspect
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted, overload_method
from platformdirs import user_cache_path

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

Record = Any  # a numpy record: named, mutable fields that Python and compiled code both reach

PACKAGE = Path(__file__).parent
IMPORT = re.compile(r"^from (deixis_ros[\w.]*) import (\([^)]*|.*)", re.M)
COMPILED_BODY = re.compile(r"^( *)@compiled\w*\n\1def .*\n((?:\1[ )].*\n|\n)*)", re.M)
METHOD, CALL = re.compile(r"@compiled_method\s+def (\w+)"), re.compile(r"\.(?<!self\.)(\w+)\(")
INLINED = {"_nrt": False, "forceinline": True}


def compiled(function: FunctionT) -> FunctionT:
    """Compile a function that creates no arrays, and so can skip numba's reference counting."""
    return _compile(function, **INLINED)


def compiled_with_allocation(function: FunctionT) -> FunctionT:
    """Compile a function that creates arrays. Only others of its kind may call it."""
    return _compile(function)


def compiled_in_place(function: FunctionT) -> FunctionT:
    """Paste a function into its compiled callers: the only way for one to return an array view."""
    return _compile(function, inline="always")


def compiled_method(method: FunctionT) -> FunctionT:
    """Compile a method of a NamedTuple of arrays, so that compiled code can call it as Python does.

    This is what a jitclass offers, but a jitclass would be compiled again in every process.
    """
    _teach_numba_the_method(method.__name__)
    return compiled(method)


@functools.cache
def _teach_numba_the_method(name: str) -> None:
    @overload_method(numba.types.BaseNamedTuple, name, jit_options=INLINED)
    def find_method(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name)
        return lambda self, *arguments: method(self, *arguments)


def new_record(fields: np.dtype) -> Record:
    """A record of zeros."""
    return np.zeros(1, fields).view(np.recarray)[0]


class _SayWhenCompiling(event.Listener):
    """Compiling takes seconds, and a silent wait looks like a hang."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith(PACKAGE.name):
            self.said = True
            logging.getLogger(__name__).warning("Compiling for this machine. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _SayWhenCompiling())


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and not the run."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _compile(function: FunctionT, **options: object) -> FunctionT:
    dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if not is_jitted(dispatcher):
        return function
    _share_among_constants(dispatcher)
    if folder := _cache_folder(Path(inspect.getfile(function))):
        # numba reads this setting as it builds a cache; other users of numba keep their own.
        usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            with suppress(RuntimeError):  # it found nowhere to write
                dispatcher._cache = _ForgivingCache(function)
        finally:
            numba.config.CACHE_DIR = usual_folder
    return cast(FunctionT, dispatcher)


def _share_among_constants(dispatcher: Any) -> None:
    """numba would compile it anew for each constant that a compiled caller passes."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: resolve(
        tuple(map(numba.types.unliteral, arguments)), named
    )


@functools.cache
def _cache_folder(file: Path) -> Path | None:
    """A folder for this very source: numba alone misses a change to a callee in another file."""
    sources = "".join(map(_source, sorted(dependencies(file))))
    folder = user_cache_path("deixis_ros") / hashlib.sha256(sources.encode()).hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def dependencies(file: Path) -> set[Path]:
    """The files whose functions or constants can end up in the compiled code of `file`."""
    found, waiting = {file}, [file]
    while waiting:
        new = _direct_dependencies(waiting.pop()) - found
        found |= new
        waiting += new
    return found


@functools.cache
def _direct_dependencies(file: Path) -> set[Path]:
    """Where its constants, compiled functions and the methods that those call are defined."""
    source, found = _source(file), set()
    for module, listed in IMPORT.findall(source):
        stem, names = PACKAGE.joinpath(*module.split(".")[1:]), re.findall(r"\w+", listed)
        stems = [stem / name for name in names] if stem.is_dir() else [stem]
        for path in filter(Path.is_file, (each.with_suffix(".py") for each in stems)):
            may_be_constant = stem.is_dir() or any(map(str.isupper, names))
            if may_be_constant or (_compiles(file) and _compiles(path)):
                found.add(path)
    bodies = [body for _, body in COMPILED_BODY.findall(source)]
    if re.search(r"^\w+ = compiled\w*\(", source, re.M):  # any function may be the compiled one
        bodies = [source]
    if called := set(CALL.findall("".join(bodies))):
        found |= {path for path, names in _compiled_methods().items() if names & called}
    return found


@functools.cache
def _compiled_methods() -> dict[Path, set[str]]:
    return {path: set(METHOD.findall(_source(path))) for path in PACKAGE.rglob("*.py")}


@functools.cache
def _compiles(path: Path) -> bool:
    return "from deixis_ros.compiled import" in _source(path)


@functools.cache
def _source(path: Path) -> str:
    return path.read_text("utf-8")
