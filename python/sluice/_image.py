"""Buffers as images, and samplers."""

from __future__ import annotations

import struct
from typing import Any, Literal

from ._buffer import Buffer

Order = Literal["r", "a", "rg", "ra", "rgba", "bgra", "argb", "intensity", "luminance", "depth"]
Addressing = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]

# The values of sluice.h. An order has its number and its channels.
_ORDERS = {
    "r": (0x10B0, 1),
    "a": (0x10B1, 1),
    "rg": (0x10B2, 2),
    "ra": (0x10B3, 2),
    "rgba": (0x10B5, 4),
    "bgra": (0x10B6, 4),
    "argb": (0x10B7, 4),
    "intensity": (0x10B8, 1),
    "luminance": (0x10B9, 1),
    "depth": (0x10BD, 1),
}
_NORMALIZED = {"int8": 0x10D0, "int16": 0x10D1, "uint8": 0x10D2, "uint16": 0x10D3}
_PLAIN = {
    name: 0x10D7 + i
    for i, name in enumerate(("int8", "int16", "int32", "uint8", "uint16", "uint32", "float16", "float32"))
}
_ADDRESSING = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")


class Image:
    """A buffer, or a slice of one, as the argument for an image parameter.

    Its shape is ([depth,] [height,] width), and then the channels if there are several. With `normalized`, integers
    stand for reals from 0 to 1, or from -1 if they have a sign, as read_imagef and write_imagef need.
    """

    __slots__ = ("_layout", "pixels")

    def __init__(self, pixels: Buffer, order: Order = "r", *, normalized: bool = False) -> None:
        if order not in _ORDERS:
            raise ValueError(f"order is {order!r}, but must be one of {', '.join(_ORDERS)}")
        number, channels = _ORDERS[order]
        types = _NORMALIZED if normalized else _PLAIN
        if pixels.dtype.name not in types:
            raise TypeError(f"the buffer holds {pixels.dtype}, but must hold one of {', '.join(types)}")
        sides, steps, size = pixels.shape, pixels.strides, channels * pixels.dtype.itemsize
        if channels > 1:
            if sides[-1:] != (channels,):
                raise ValueError(f"{order} needs a last axis of {channels}, but the buffer's shape is {sides}")
            sides, steps = sides[:-1], steps[:-1]
        if not 1 <= len(sides) <= 3:
            raise ValueError(f"an image has 1 to 3 dimensions, but the buffer's shape is {pixels.shape}")
        if sides[-1] > 1 and steps[-1] != size:
            raise ValueError("the pixels of a row must be adjacent")
        width, height, depth = (*reversed(sides), 1, 1)[:3]
        pitches = (*reversed(steps[:-1]), 0, 0)[:2]
        if max(width, height, depth, *pitches) >= 1 << 32:
            raise ValueError("a row or a slice must have less than 4 GiB")
        self.pixels = pixels
        self._layout = struct.pack("=8I", number, types[pixels.dtype.name], width, height, depth, size, *pitches)


def sampler(addressing: Addressing = "clamp_to_edge", *, linear: bool = False, normalized: bool = False) -> int:
    """The argument for a sampler_t. With `normalized`, coordinates run from 0 to 1."""
    if addressing not in _ADDRESSING:
        raise ValueError(f"addressing is {addressing!r}, but must be one of {', '.join(_ADDRESSING)}")
    if addressing.endswith("repeat") and not normalized:
        raise ValueError(f"{addressing} needs normalized=True")
    return 2 * _ADDRESSING.index(addressing) | (0x20 if linear else 0x10) | normalized


def expand(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """To the runtime an image is two arguments."""
    return tuple(
        part for each in values for part in ((each.pixels, each._layout) if isinstance(each, Image) else (each,))
    )
