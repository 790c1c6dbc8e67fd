"""A file cache of fitted scikit-learn sub-models, since refitting thousands takes minutes.

The file holds JSON and raw numbers. Loading sets the attributes of allow-listed classes and calls
none of their methods. If the file is missing, corrupt or from another release, the caller refits.
skops is not used because it takes about 20 times as long to load these many small objects.
"""

import json
import math
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
lazy from sklearn.kernel_approximation import Nystroem
lazy from sklearn.pipeline import Pipeline

from explainers.backends.sklearn.submodel import Submodel
from explainers.estimators import STATE_VERSION
lazy from explainers.estimators import base, bayes, encoding, logistic, neighbours, network, svm


class UnsupportedTypeError(Exception):
    """The type is not allow-listed. Decision trees are not: C code trusts their node indices."""


def save_classifiers(path: Path, submodels: object, recipe_version: int) -> None:
    """Write the cache, or do nothing if a type is unsupported or the disk is not writable."""
    buffer = bytearray()
    with suppress(UnsupportedTypeError, OSError):
        text = json.dumps(_encode_value(submodels, buffer), separators=(",", ":")).encode()
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as temporary_directory:
            temporary_path = Path(temporary_directory) / path.name
            temporary_path.touch(mode=0o600)
            parts = {
                "release": _get_version_tag(recipe_version),
                "text": text,
                "numbers": bytes(buffer),
            }
            arrays: Any = {name: np.frombuffer(part, np.uint8) for name, part in parts.items()}
            np.savez_compressed(temporary_path, **arrays)
            temporary_path.replace(path)


def load_classifiers(path: Path, recipe_version: int) -> Any:
    """Return the cached sub-models, or None if the cache is unusable."""
    errors = (OSError, EOFError, BadZipFile, zlib.error, ValueError, LookupError, TypeError)
    with suppress(*errors, RuntimeError), ZipFile(path) as archive:
        # ZipFile.read verifies each member's CRC before numpy parses its header.
        stored = {
            name: np.load(BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
            for name in ("release", "text", "numbers")
        }
        if stored["release"].tobytes() == _get_version_tag(recipe_version):
            decoder = _ValueDecoder(stored["numbers"])
            return json.loads(stored["text"].tobytes(), object_hook=decoder.decode_object)
    return None


def _get_version_tag(recipe_version: int) -> bytes:
    libraries = f"{version('ime-dashboard')} {version('scikit-learn')}"
    return f"{recipe_version} {STATE_VERSION} {libraries}".encode()


@cache
def _get_allowed_classes() -> dict[str, type]:
    classes = [
        *(
            Submodel,
            Pipeline,
            encoding.OrdinalEncoder,
            encoding.StandardizingEncoder,
            base.LinearMap,
        ),
        *(
            bayes.NaiveBayes,
            neighbours.NearestNeighbours,
            logistic.FastLogisticRegression,
            network.NeuralNetwork,
        ),
        *(svm.PolynomialSVM, Nystroem),
    ]
    return {cls.__name__: cls for cls in classes}


def _encode_value(value: Any, buffer: bytearray) -> Any:
    """Encode `value` as JSON in which each object's only key is its type. Arrays go in `buffer`."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        order: Any = "F" if np.isfortran(value) else "C"  # it affects the rounding of sums
        buffer.extend(bytes(-len(buffer) % 8))
        offset = len(buffer)
        buffer.extend(np.asarray(value).tobytes(order))
        return {"array": [value.dtype.str, value.shape, order, offset]}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        items = [_encode_value(item, buffer) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, pd.Index):
        return {"levels": value.tolist()}
    if isinstance(value, np.random.RandomState):
        return None  # only used during fitting
    if _get_allowed_classes().get(kind := type(value).__name__) is not type(value):
        raise UnsupportedTypeError(kind)
    return {kind: [[name, _encode_value(item, buffer)] for name, item in vars(value).items()]}


class _ValueDecoder:
    def __init__(self, buffer: np.ndarray) -> None:
        self._buffer = buffer
        self._get_levels = cache(lambda *labels: pd.Index(labels))  # shared between sub-models

    def decode_object(self, node: dict[str, Any]) -> Any:
        ((kind, content),) = node.items()
        if kind == "array":
            dtype, shape, order, offset = content
            flat = np.frombuffer(self._buffer, dtype, math.prod(shape), offset)
            return flat.reshape(shape, order=order)[()]
        if kind == "tuple":
            return tuple(content)
        if kind == "levels":
            return self._get_levels(*content)
        instance: object = object.__new__(_get_allowed_classes()[kind])
        vars(instance).update(content)
        return instance
