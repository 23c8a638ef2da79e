"""What passes between a benchmark and a library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

DEVICE = sys.argv[1]

# A run is timed. It returns what fetches its results, as NumPy arrays or tensors, which is not.
Fetch = Callable[[], Sequence[Any]]
Run = Callable[[], Fetch]

# Takes the inputs, and then the request's other words.
Loader = Callable[..., Run]


class Array(NamedTuple):
    type: str  # as PyTorch names it
    shape: tuple[int, ...]
    data: bytearray

    def numpy(self) -> NDArray[Any]:
        import numpy

        return numpy.frombuffer(self.data, self.type).reshape(self.shape)

    def tensor(self) -> Tensor:
        import torch

        return torch.frombuffer(self.data, dtype=getattr(torch, self.type)).reshape(self.shape).to(DEVICE, copy=True)


def bytes_of(result: NDArray[Any] | Tensor, type_name: str) -> bytes:
    if hasattr(result, "astype"):
        return bytes(result.astype(type_name).tobytes())
    import torch

    flat = result.detach().to("cpu", getattr(torch, type_name)).contiguous().reshape(-1)
    return bytes(flat.view(torch.uint8).numpy().tobytes())


def check_iterations(made: int, asked: int) -> None:
    if made != asked:
        raise RuntimeError(f"made {made} iterations, not {asked}")
