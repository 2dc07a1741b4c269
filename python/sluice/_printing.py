"""A buffer's values as NumPy would print them. Of a large one, only those that are shown are fetched."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._buffer import Buffer

_READ_WHOLE = 4096  # elements that cost less to fetch at once than by parts


def _edges(buffer: Buffer, edge: int) -> NDArray[Any]:
    """Each long axis is cut down to its ends, with one element between them that stands for the rest."""
    kept = [[*range(edge + 1), *range(n - edge, n)] if n > 2 * edge else list(range(n)) for n in buffer.shape]
    if buffer.size <= _READ_WHOLE:
        return buffer.numpy()[np.ix_(*kept)] if kept else buffer.numpy()
    return np.stack([_edges(buffer[i], edge) for i in kept[0]])


def format_values(buffer: Buffer, separator: str, prefix: str) -> tuple[str, bool]:
    """The text, and whether it shows the whole shape."""
    options = np.get_printoptions()
    if buffer.size <= options["threshold"] or not buffer.shape:
        return np.array2string(buffer.numpy(), separator=separator, prefix=prefix), buffer.size > 0
    return np.array2string(_edges(buffer, options["edgeitems"]), separator=separator, prefix=prefix, threshold=0), False
