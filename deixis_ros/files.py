"""Reading the YAML files that people type, and writing files without ever leaving half of one."""

import json
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeVar

import pydantic
from ruamel.yaml import YAML, YAMLError, events

from deixis_ros.errors import InputError

MAX_BYTES = 256_000
MAX_VALUES = 20_000  # with aliases expanded
MAX_NESTING = 32
PASTED_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")  # from web pages and slides
ZERO_WIDTH = re.compile("[\u200b\u2060\ufeff]")


class Settings(pydantic.BaseModel):
    """The base of everything read from a user's file: immutable, and no key may be misspelt."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_the_allowed_keys(cls, fields: Any) -> Any:
        allowed = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(fields, dict):
            raise ValueError(f"{_not_pairs(fields)}; allowed keys: {', '.join(allowed)}")
        for key in fields:
            if key not in allowed:
                raise ValueError(f"unknown key {key!r}; allowed: {', '.join(allowed)}")
        return fields

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: Any, check: Callable[[Any], Any]) -> Any:
        value = check(given)
        _refuse_booleans_as_numbers(given, value)
        return value


SettingsT = TypeVar("SettingsT", bound=pydantic.BaseModel)


def read_settings(path: Path, model: type[SettingsT]) -> SettingsT:
    """A YAML file as a checked model."""
    return check_settings(read_yaml(path), model, source=str(path))


def check_settings(fields: Any, model: type[SettingsT], source: str) -> SettingsT:
    """Plain values as a checked model. An error names `source`, the field and what is allowed."""
    try:
        return model.model_validate(fields)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"] if part != "[key]")
        problem = _in_plain_words(first)
        raise InputError(": ".join(filter(None, (source, field, problem)))) from None


def read_yaml(path: Path) -> Any:
    """A YAML file as plain values, with every key in lower case."""
    data = read_bounded(path)
    try:
        text = data.decode(json.detect_encoding(data))  # YAML and JSON share their encodings
        text = ZERO_WIDTH.sub("", PASTED_SPACE.sub(" ", text))
        _check_nesting(text)
        return _tidy_keys(YAML(typ="safe", pure=True).load(text), count(), depth=0)
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{path}: {_describe(error)}") from None


def read_json(path: Path, max_bytes: int = MAX_BYTES) -> Any:
    try:
        return json.loads(read_bounded(path, max_bytes))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path}: is damaged: {error}") from None


def write_json(path: Path, values: Any) -> None:
    with replacing(path) as file:
        file.write(f"{json.dumps(values, indent=2, default=str)}\n".encode())


def read_bounded(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    """A file's bytes. A larger one is refused without reading on."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the {max_bytes:,} bytes allowed")
    return data


def with_tidy_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """Keys in lower case and without spaces round them. Raises ValueError if two are then alike."""
    tidied = {}
    for key, value in pairs:
        name = str(key).strip().lower()
        if value is None and re.search(r":\S", name):
            raise ValueError(f"{name!r} needs a space after its colon")
        if name in tidied:
            raise ValueError(f"the key {name!r} is given twice")
        tidied[name] = value
    return tidied


def write_yaml(path: Path, values: Any) -> None:
    """Save plain values in their own order, with short lists on one line."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = None, 120
    yaml.representer.sort_base_mapping_type_on_output = False
    with replacing(path) as file:
        yaml.dump(values, file)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def _refuse_booleans_as_numbers(given: Any, value: Any, where: str = "") -> None:
    """pydantic takes true for 1, also inside a list or a mapping."""
    if isinstance(given, bool) and not isinstance(value, bool):
        raise ValueError(f"{where}expected a number, not {str(given).lower()}")
    if isinstance(given, dict) and isinstance(value, dict):
        for (key, item), checked in zip(given.items(), value.values(), strict=False):
            _refuse_booleans_as_numbers(item, checked, f"{key}: ")
    elif isinstance(given, list | tuple) and isinstance(value, list | tuple):
        for item, checked in zip(given, value, strict=False):
            _refuse_booleans_as_numbers(item, checked, where)


def _in_plain_words(error: Any) -> str:
    """pydantic's message, unless that speaks of Python's types."""
    kind, given = error["type"], error["input"]
    if given is None and kind.endswith("_type"):
        return "the value is missing"
    if kind in ("tuple_type", "list_type"):
        example = "" if isinstance(given, dict) else f", such as [{str(given)[:60]}]"
        return f"expected a list in square brackets{example}"
    if kind.startswith("int_"):
        return f"expected a whole number, not {str(given)[:60]!r}"
    if kind == "dict_type":
        return _not_pairs(given)
    return re.sub("^Value error, | after validation", "", error["msg"]).replace("Tuple", "The list")


def _not_pairs(given: Any) -> str:
    hint = ", with a space after each colon" if re.search(r":\S", str(given)) else ""
    return f"expected `key: value` pairs{hint}"


def sync_folder(folder: Path) -> None:
    """Force a folder's entries onto the disk: syncing a new file does not sync its name."""
    for each in (folder, folder.resolve().parent):  # the folder may be new too
        with suppress(OSError):  # some file systems cannot sync a folder
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _check_nesting(text: str) -> None:
    """Refuse deep nesting while streaming, before the loader recurses into it."""
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(text):
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise ValueError(f"nested deeper than the {MAX_NESTING} levels allowed")


def _tidy_keys(value: Any, visited: Iterator[int], depth: int) -> Any:
    if next(visited) > MAX_VALUES or depth > MAX_NESTING:
        raise ValueError(f"more than the {MAX_VALUES:,} values or {MAX_NESTING} levels allowed")
    if isinstance(value, list):
        return [_tidy_keys(item, visited, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    items = with_tidy_keys(value.items()).items()
    return {name: _tidy_keys(item, visited, depth + 1) for name, item in items}


def _describe(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].count(b"\n") + 1
        return f"line {line}: the file is not in UTF-8; save it again with that encoding"
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "")
    if problem and "'\\t'" in problem:
        problem = "YAML allows no tab here; use spaces"
    return f"line {mark.line + 1}: {problem}" if mark else " ".join(str(error).split())
