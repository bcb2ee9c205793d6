"""A model in a file: a NumPy archive of plain arrays, and a header in JSON. Nothing is pickled.

Every release must open the formats of all earlier ones, so a change to what is stored raises
`FORMAT` and keeps a way to read the old.
"""

import json
import zlib
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np

from acos.errors import InputError
from acos.files import atomic_write
from acos.tables.model import TableModel

FORMAT = 2  # 1 lacks `Model.edge`, whose default gives the scores that it was saved with
HEADER = "acos_model"


def save_model(path: str | Path, model: TableModel, settings: dict[str, Any]) -> None:
    """Write a model, and the `settings` that it was fitted with, which must be plain values."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        if isinstance(value, list):
            return list(map(encode, value))
        if isinstance(value, tuple):
            return {"tuple": encode(list(value))}
        if isinstance(value, dict):
            return {"dict": encode(list(map(list, value.items())))}
        if is_dataclass(value):
            parts = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
            return {"class": type(value).__name__, "fields": parts}
        return value.item() if isinstance(value, np.generic) else value

    header = json.dumps({"format": FORMAT, "settings": encode(settings), "model": encode(model)})
    arrays[HEADER] = np.frombuffer(header.encode(), np.uint8)
    with atomic_write(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def is_model(path: Path) -> bool:
    """Whether a file is a saved model, of any format."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return f"{HEADER}.npy" in archive.namelist()


def load_model(path: str | Path) -> tuple[TableModel, dict[str, Any]]:
    """Read a model and its settings."""
    if not Path(path).is_file():
        raise InputError(f"the model {path} does not exist")
    try:
        if not is_model(Path(path)):
            raise InputError("it is not a model that acos saved, or it is cut short")
        with np.load(path, allow_pickle=False) as arrays:
            text = arrays[HEADER].tobytes()
            if (version := json.loads(text)["format"]) not in (1, FORMAT):
                raise InputError(f"it has format {version}, which needs a newer release of acos")
            header = json.loads(text, object_hook=partial(_decode, arrays, _classes(TableModel)))
        if not isinstance(header["model"], TableModel):
            raise TypeError("it holds something else")
        return header["model"], header["settings"]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: the model is damaged ({error})") from error


def _decode(arrays: Any, classes: dict[str, Any], stored: dict[str, Any]) -> Any:
    match stored:
        case {"array": str(name)}:
            return arrays[name]
        case {"tuple": list(items)}:
            return tuple(items)
        case {"dict": list(pairs)}:
            return dict(pairs)
        case {"class": str(name), "fields": parts}:
            return classes[name](**parts)
    return stored


def _classes(hint: Any) -> dict[str, Any]:
    """The dataclasses that a type is made of, by name. A file can ask for no others."""
    if isinstance(hint, type) and is_dataclass(hint):
        found, inner = {hint.__name__: hint}, tuple(get_type_hints(hint).values())
    else:
        found, inner = {}, get_args(hint)
    for part in inner:
        found |= _classes(part)
    return found
