"""Python's values as the text of a job, with its arrays set aside."""

import io
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

RETURNABLE_KEYS = ("output", "residual", "restored", "errors.map")
DLPACK_HOST_MEMORY = (1, 3)  # kDLCPU and kDLCUDAHost


def host_array(key: str, value: Any) -> NDArray[Any]:
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in DLPACK_HOST_MEMORY:
        raise _core.InputError(
            f"{key}: the array is on a GPU, and maxent reads from host memory. "
            "Copy it there first: array.get() in CuPy, tensor.cpu() in PyTorch"
        )
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, value.data) if np.ma.is_masked(value) else value.data
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


class Request:
    """The arguments of `_core.Session.reconstruct`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.arrays: dict[str, tuple[bytes, NDArray[np.uint8]]] = {}
        self.settings: list[tuple[str, bytes]] = []
        for key, value in self._plain("", settings).items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self.settings.append((key, os.fsencode(text)))

    def _plain(self, key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            prefix = f"{key}." if key else ""
            return {name: self._plain(prefix + name, inner) for name, inner in value.items() if inner is not None}
        if isinstance(value, list | tuple):
            return ["none" if inner is None else self._plain(key, inner) for inner in value]
        if isinstance(value, str | os.PathLike):
            return os.fsdecode(value)
        if value is True and key in RETURNABLE_KEYS:
            return f"{_core.ARRAY_FOLDER}/<{key}>.npy"
        if isinstance(value, bool) and (key in _core.INPUT_KEYS or key in _core.OUTPUT_KEYS):
            if value:
                raise _core.InputError(f"{key}: True names no file")
            return "none"
        if isinstance(value, int | float):
            return value
        array = host_array(key, value)
        if array.dtype.kind not in "biufc":
            raise _core.InputError(f"{key}: expected numbers, not {array.dtype} in a {type(value).__name__}")
        takes_arrays = key == "psf" or key in _core.INPUT_KEYS
        return self._lend(key, array) if takes_arrays and array.ndim > 0 else array.tolist()

    def _lend(self, key: str, array: NDArray[Any]) -> str:
        """An array in C order is not copied."""
        array = np.require(array, requirements=["C", "A"])
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            header, {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        )
        name = f"<{key}>"
        if name in self.arrays:
            name = f"<{key} {sum(other.startswith(f'<{key} ') for other in self.arrays) + 2}>"
        self.arrays[name] = header.getvalue(), array.reshape(-1).view(np.uint8)
        return f"{_core.ARRAY_FOLDER}/{name}.npy"
