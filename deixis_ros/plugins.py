"""A user's own class, named as `module:Class`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from deixis_ros.errors import InputError


def load_class(name: str, kind: str) -> Any:
    """`kind` says what it is for, such as "learner"."""
    module, _, attribute = name.strip().partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a stray file shadows nothing
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        hint = "is it in this folder or on PYTHONPATH?" if attribute else "expected module:Class"
        raise InputError(f"{kind} {name}: {error}; {hint}") from None
