"""Model files: arrays in the safetensors format, with one JSON entry that says how they fit together."""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from fewlabel.io.atomic import atomic_path
from fewlabel.io.packing import NotData, Packer, Unpacker
from fewlabel.methods.base import SAVED_ATTRIBUTES
from fewlabel.methods.registry import METHODS, estimator_class
from fewlabel.runtime.errors import InputError

# Raise this whenever a stored class changes its name, its fields or their meaning.
FORMAT_VERSION = 1
_KEY = "fewlabel"


def save(model: Any, path: str | PathLike[str], extras: dict[str, Any] | None = None) -> None:
    """Write a fitted model to a file, whole or not at all.

    The file is data, never a pickle. It holds nothing from left-out columns but their names. Kernel and
    graph models do hold encoded rows of the table, so share the file as you would the table.

    Parameters
    ----------
    model : estimator
        A fitted fewlabel classifier with built-in learners.
    path : str or path
        Where to write.
    extras : dict, optional
        Plain values to keep with the model, which `load` gives back as `model.extras_`.

    Raises
    ------
    InputError
        If the model is not fitted, is not fewlabel's, or has the user's own `estimator`.
    """
    method = _method_of(model)
    parameters = model.get_params(deep=False)
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    sections = {
        "parameters": parameters,
        "fitted": {name: getattr(model, name) for name in SAVED_ATTRIBUTES if hasattr(model, name)},
        "extras": getattr(model, "extras_", {}) if extras is None else extras,
    }
    packer = Packer()
    try:
        content = {name: packer.pack(section) for name, section in sections.items()}
    except NotData as error:
        raise InputError(
            f"The model cannot be saved: it holds a {error}, and a model file holds only data. "
            "Use text, numbers or dates for its classes and parameters."
        ) from None
    content |= {"method": method, "parts": packer.parts}
    entry = {"format_version": FORMAT_VERSION, "sha256": _checksum(content, packer.arrays), "model": content}
    data = safetensors.numpy.save(packer.arrays, {_KEY: json.dumps(entry, separators=(",", ":"))})
    with atomic_path(Path(path)) as temporary:
        temporary.write_bytes(data)


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or `--save-model` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator
        Gives the same probabilities and flags as the saved one. It has no `transduction_`.

    Raises
    ------
    InputError
        If the file is missing, cut short, damaged, not a model file, or from a newer fewlabel.
    """
    text, arrays = _read(Path(path))
    try:
        entry = json.loads(text)
        if entry["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was saved by a newer fewlabel: its format version is {entry['format_version']}, "
                f"and this one reads up to {FORMAT_VERSION}. Upgrade fewlabel."
            )
        if entry["format_version"] < 1 or entry["sha256"] != _checksum(entry["model"], arrays):
            raise _damaged(path)
        return _rebuild(entry["model"], arrays)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise _damaged(path) from error


def _method_of(model: Any) -> str:
    """Return the model's method name, if it is a model that can be saved."""
    home = type(model).__module__, type(model).__name__
    method = next((name for name, place in METHODS.items() if place == home), None)
    if method is None:
        raise InputError(f"Only fewlabel's own classifiers can be saved, and this is a {home[1]}.")
    estimator = getattr(model, "estimator", None)
    if not isinstance(estimator, str | None):
        estimator = estimator[0] if isinstance(estimator, list | tuple) and estimator else estimator
        raise InputError(
            f"A model with your own estimator ({type(estimator).__name__}) cannot be saved: a model file "
            "holds only data, and that estimator would need a pickle, which can run code when it is loaded. "
            "Leave `estimator` at its default, or pickle the model yourself."
        )
    if not model.__sklearn_is_fitted__():
        raise InputError("The model is not fitted, so there is nothing to save. Call fit first.")
    return method


def _read(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    foreign = InputError(f"{path} is not a fewlabel model file. One is written by --save-model or save().")
    try:
        with path.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise InputError(f"Cannot read the model file {path}: {error.strerror}.") from None
    try:
        # The arrays are read rather than mapped, so the model outlives any change to the file.
        with safetensors.safe_open(path, framework="np", backend="pread") as file:
            text = (file.metadata() or {}).get(_KEY)
            if text is None:
                raise foreign
            return text, file.get_tensors()
    except safetensors.SafetensorError:
        ours = f'"__metadata__":{{"{_KEY}"'.encode() in start
        raise _damaged(path) if ours or not start else foreign from None


def _rebuild(content: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    kind = estimator_class(content["method"])  # importing it registers the classes that it stores
    unpack = Unpacker(content["parts"], arrays).unpack
    model = kind(**unpack(content["parameters"]))
    fitted = unpack(content["fitted"])
    vars(model).update({name: fitted[name] for name in SAVED_ATTRIBUTES if name in fitted})
    model.extras_ = unpack(content["extras"])
    return model


def _checksum(content: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _damaged(path: str | PathLike[str]) -> InputError:
    return InputError(f"The model file {path} is truncated or damaged. Copy it or save it again.")
