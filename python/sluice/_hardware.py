"""Tells the user, once, of a GPU that a context could not use."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from . import _native
from ._device import Device

_ROOT = Path("/")
# By PCI id: the maker, its back end, and the variables with which users hide its GPUs on purpose.
_MAKERS = {
    0x10DE: ("NVIDIA", "cuda", ("CUDA_VISIBLE_DEVICES",)),
    0x1002: ("AMD", "hip", ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")),
    0x8086: ("Intel", "level_zero", ("ZE_AFFINITY_MASK",)),
}
_DISPLAY_CLASS = 0x03
_NODES = {"dev/nvidiactl": 0x10DE, "dev/kfd": 0x1002}  # a container may have these, and no PCI bus
_has_looked = False


class GPUWarning(UserWarning):
    """The machine has a GPU that the context could not use."""


def _makers_present() -> Iterator[int]:
    yield from (maker for node, maker in _NODES.items() if os.path.exists(_ROOT / node))
    with suppress(OSError, ValueError):
        for card in (_ROOT / "sys/bus/pci/devices").iterdir():
            if int((card / "class").read_text(), 16) >> 16 == _DISPLAY_CLASS:
                yield int((card / "vendor").read_text(), 16)


def warn_of_unused_gpus(context: _native.Handle, devices: Sequence[Device], selector: str | None) -> None:
    """Whoever gives a selector has chosen, and one that matches nothing is an error that gives the reason."""
    global _has_looked
    if _has_looked or selector or os.environ.get("ONEAPI_DEVICE_SELECTOR"):
        return
    _has_looked = True
    if any(device.is_gpu and device.backend == "opencl" for device in devices):  # which may be any maker's
        return
    reasons = []
    for maker, backend, variables in (_MAKERS[each] for each in sorted(_MAKERS.keys() & _makers_present())):
        problem = _native.backend_problem(context, backend)
        if problem and not any(os.environ.get(variable) in ("", "-1") for variable in variables):
            reasons.append(f"This machine has an {maker} GPU, but the {backend} back end cannot use it: {problem}.")
    if reasons:
        advice = f'The first device is {devices[0].name}. To choose without this warning, use Context("cpu:*").'
        warnings.warn(" ".join([*reasons, advice]), GPUWarning, stacklevel=3)
