from typing import Any

import numpy as np
from numpy.typing import NDArray

class Index:
    """A mask may be shorter than the index: the rows beyond it take no part."""

    def __init__(self, dim: int, kernel: str | None = None) -> None: ...
    def __len__(self) -> int: ...
    def add(
        self,
        vectors: NDArray[np.floating[Any]],
        uncertainty: NDArray[np.float64],
        complexity: NDArray[np.float64],
    ) -> None: ...
    def restore(
        self,
        units: NDArray[np.floating[Any]],
        uncertainty: NDArray[np.float64],
        complexity: NDArray[np.float64],
    ) -> None:
        """Adds float32 unit vectors as they are."""
    def merits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each row's uncertainty, and each one's complexity."""
    def select(
        self,
        queries: NDArray[np.floating[Any]],
        k: int,
        lam: float,
        mask: NDArray[np.uint8] | None,
        threshold: float = 0.0,
    ) -> tuple[NDArray[np.int64], int, int]:
        """All the queries' positions, how many each has, and how many rows were scored exactly."""
    def nearest(
        self, queries: NDArray[np.floating[Any]], k: int, mask: NDArray[np.uint8] | None
    ) -> tuple[NDArray[np.int64], int, int]: ...
    def cosines(
        self, query: NDArray[np.floating[Any]], mask: NDArray[np.uint8] | None
    ) -> NDArray[np.float64]: ...
    def vectors(self, rows: list[int]) -> NDArray[np.float32]: ...

def partition(cosines: NDArray[np.float64], k: int) -> list[NDArray[np.int64]]: ...
def neighbour_cosines(
    near: NDArray[np.uintp],
    queries: NDArray[np.float32],
    vectors: NDArray[np.float32],
    kernel: str | None = None,
) -> NDArray[np.float32]:
    """Each query's cosine with each of the unit `vectors` that its row of `near` numbers."""

def neighbour_sums(
    near: NDArray[np.uintp],
    weights: NDArray[np.float32],
    values: NDArray[np.float32],
    kernel: str | None = None,
) -> NDArray[np.float32]:
    """For each row of `near`, the sum of the `values` that it numbers, each times its weight."""

def entropy(counts: NDArray[np.float64]) -> float: ...
def kernels() -> list[str]:
    """The kernels that this CPU can run, fastest first."""

def before_fork() -> None: ...
def after_fork_in_parent() -> None: ...
def after_fork_in_child() -> None: ...
