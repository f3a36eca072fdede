"""Saved models: a zip of NumPy arrays and one JSON record. Loading one runs none of its content."""

import json
import zipfile
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from treetrial.files import replacing
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.losses import REGRESSION_LOSSES, Logistic, Softmax
from treetrial.trees.core.tree import NODE

FORMAT = 2  # Format 1 lacks some parameters, and is read as it is.
# Attributes whose name in a saved file differs from their name in the code.
STORED_NAMES = {"bitsets": "words", "init_score_": "start_"}
CODE_NAMES = {stored: name for name, stored in STORED_NAMES.items()}
_STORABLE: dict[str, type] = {
    each.__name__: each for each in (Ensemble, Logistic, Softmax, *REGRESSION_LOSSES.values())
}


def storable[T: type](cls: T) -> T:
    """Allow this dataclass in a saved model. Its name and fields become part of the format."""
    _STORABLE[cls.__name__] = cls
    return cls


def save(model: Any, path: str | PathLike[str]) -> None:
    arrays: list[Any] = []
    if type(model) not in _STORABLE.values():
        raise ValueError(f"{type(model).__name__} is not one of treetrial's learners")
    # A generator's state is no part of the fitted model.
    params = model.get_params()
    params = {k: None if isinstance(v, np.random.RandomState) else v for k, v in params.items()}
    fitted = {name: value for name, value in vars(model).items() if name.endswith("_")}
    record = {
        "format": FORMAT,
        "learner": type(model).__name__,
        "params": _encode(params, arrays),
        "fitted": _encode(fitted, arrays),
    }
    text = np.frombuffer(json.dumps(record).encode(), np.uint8)
    named = {f"arr_{at}": array for at, array in enumerate(arrays)} | {"record": text}
    # NumPy's own archives are compressed harder, which takes half as long as growing a forest.
    with (
        replacing(Path(path)) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in named.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Any:
    """The model that `save` wrote to this file."""
    with Path(path).open("rb") as file:
        try:
            return _read(file)
        except Exception as error:  # Damage surfaces as almost any error of zip, JSON or NumPy.
            raise ValueError(f"cannot load a model from {path}: {error}") from None


def _read(file: BinaryIO) -> Any:
    with np.lib.npyio.NpzFile(file) as arrays:
        record = json.loads(arrays["record"].tobytes())
        if record["format"] > FORMAT:
            raise ValueError(f"its format, {record['format']}, needs a newer treetrial")
        model = _STORABLE[record["learner"]](**_decode(record["params"], arrays))
        vars(model).update(_decode(record["fitted"], arrays))
    columns = model.columns_
    if not (
        model.n_features_in_ == len(columns.names) == len(columns.levels) and model._is_valid()
    ):
        raise ValueError("its trees are damaged")
    return model


def _encode(value: Any, arrays: list[Any]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _encode(list(value), arrays)}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list | tuple):
        return [_encode(each, arrays) for each in value]
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        return {"items": _encode(list(value.items()), arrays)}
    if isinstance(value, dict):
        return {"dict": {STORED_NAMES.get(k, k): _encode(v, arrays) for k, v in value.items()}}
    if type(value).__name__ in _STORABLE:
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"class": type(value).__name__} | _encode(content, arrays)
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return [_decode(each, arrays) for each in value]
    if not isinstance(value, dict):
        return value
    if "objects" in value:
        return np.array(value["objects"], object)
    if "items" in value:
        return dict(_decode(value["items"], arrays))
    if "array" in value:
        array = arrays[f"arr_{value['array']}"]
        # A file forgets that records are aligned, and Numba would compile its kernels again.
        return array.view(NODE) if array.dtype == NODE else array
    content = {CODE_NAMES.get(k, k): _decode(v, arrays) for k, v in value["dict"].items()}
    return _STORABLE[value["class"]](**content) if "class" in value else content
