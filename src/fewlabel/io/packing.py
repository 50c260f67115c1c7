"""Fitted state to JSON and plain arrays, and back. Unpacking builds only the types listed here.

None, booleans, whole numbers, text and lists stand for themselves in the JSON. Every other value is an
object with one key, which names its type.
"""

import dataclasses
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from fewlabel.runtime.state import STORED

# The types that are written as text, which labels can have. A datetime is also a date, so it comes first.
_SPELLED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: str(span // timedelta.resolution),
        lambda text: int(text) * timedelta.resolution,
    ),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


class NotData(TypeError):
    """A value that only a pickle could hold. The message is the name of its type."""


class Packer:
    """Packs values. Arrays and stored objects go once into `parts`, however often they are used."""

    def __init__(self) -> None:
        self.parts: list[Any] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._names = {cls: name for name, cls in STORED.items()}
        # Each value is kept beside its place, so that its id cannot be reused.
        self._places: dict[int, tuple[int, Any]] = {}

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) or type(value) in self._names:
            if id(value) not in self._places:
                self.parts.append(self._part(value))
                self._places[id(value)] = len(self.parts) - 1, value
            return {"part": self._places[id(value)][0]}
        if isinstance(value, np.generic):  # its precision decides that of the arithmetic it enters
            return {"scalar": self.pack(np.array([value]))}
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, list | range):
            return [self.pack(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.pack(list(value))}
        if isinstance(value, dict):
            return {"dict": [[self.pack(key), self.pack(item)] for key, item in value.items()]}
        for tag, (kind, spell, _) in _SPELLED.items():
            if isinstance(value, kind):
                return {tag: spell(value)}
        if type(value).__name__ == "Interval" and type(value).__module__.startswith("pandas"):
            return {"interval": self.pack([value.left, value.right, value.closed])}
        raise NotData(type(value).__name__)

    def _part(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, np.ndarray):
            fields = {
                field.name: self.pack(getattr(value, field.name)) for field in dataclasses.fields(value)
            }
            return {"object": [self._names[type(value)], fields]}
        if value.dtype.kind not in "biuf":
            return {"cells": [value.dtype.str, list(value.shape), self.pack(value.ravel().tolist())]}
        # The order in memory is kept, because it decides how a matrix product is rounded.
        by_column = value.flags.f_contiguous and not value.flags.c_contiguous
        name = str(len(self.arrays))
        self.arrays[name] = np.asarray(value.T if by_column else value, order="C")
        return {"transposed" if by_column else "array": name}


class Unpacker:
    """Rebuilds what a `Packer` packed."""

    def __init__(self, parts: list[Any], arrays: dict[str, np.ndarray]) -> None:
        self._arrays = arrays
        self._parts: list[Any] = []
        for part in parts:  # a part refers only to earlier ones
            self._parts.append(self.unpack(part))

    def unpack(self, packed: Any) -> Any:
        if isinstance(packed, list):
            return [self.unpack(item) for item in packed]
        if not isinstance(packed, dict):
            return packed
        ((tag, content),) = packed.items()
        match tag:
            case "part":
                return self._parts[content]
            case "array":
                return self._arrays[content]
            case "transposed":
                return self._arrays[content].T
            case "cells":
                dtype, shape, items = content
                cells = np.fromiter(self.unpack(items), object, len(items))
                return cells.astype(dtype).reshape(shape)
            case "object":
                name, fields = content
                return STORED[name](**{field: self.unpack(value) for field, value in fields.items()})
            case "scalar":
                return self.unpack(content)[0]
            case "tuple":
                return tuple(self.unpack(content))
            case "dict":
                return dict(self.unpack(content))
            case "interval":
                from pandas import Interval

                return Interval(*self.unpack(content))
        return _SPELLED[tag][2](content)
