"""The classes that a model file may hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

State = TypeVar("State")

STORED: dict[str, type] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
def stored(name: str) -> Callable[[type[State]], type[State]]:
    """Make a frozen dataclass that model files know as `name`.

    Its fields are numeric arrays, None, numbers, text, lists or tuples of these, and other stored classes.
    The name, the fields and their meaning are part of the file format.
    """

    def register(cls: type[State]) -> type[State]:
        if name in STORED and STORED[name].__qualname__ != cls.__qualname__:
            raise TypeError(f"Two classes are stored as {name!r}.")
        STORED[name] = cls = dataclass(frozen=True, eq=False)(cls)
        return cls

    return register
