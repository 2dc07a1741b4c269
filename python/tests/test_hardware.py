"""The warning of an unusable GPU, on a machine whose /sys is made up here."""

import warnings

import pytest
import sluice
from sluice import _hardware


@pytest.fixture
def card(tmp_path, monkeypatch):
    """An AMD GPU."""
    if any(device.is_gpu for device in sluice.Context("*:*").devices):
        pytest.skip("needs a machine with no GPU")
    folder = tmp_path / "sys/bus/pci/devices/0000:01:00.0"
    folder.mkdir(parents=True)
    (folder / "class").write_text("0x030200\n")
    (folder / "vendor").write_text("0x1002\n")
    monkeypatch.setattr(_hardware, "_ROOT", tmp_path)
    monkeypatch.setattr(_hardware, "_has_looked", False)
    for variable in ("ONEAPI_DEVICE_SELECTOR", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
        monkeypatch.delenv(variable, raising=False)
    return folder


def warnings_of(*selectors):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for selector in selectors:
            sluice.Context(selector)
    return caught


def test_an_unusable_gpu_is_told_of_once_with_its_reason(card):
    assert not warnings_of("cpu:*")
    (warning,) = warnings_of(None, None)
    assert (warning.category, warning.filename) == (sluice.GPUWarning, __file__)
    reason = str(warning.message).split("AMD GPU, but the hip back end cannot use it: ")[1].split(". The first")[0]
    with pytest.raises(sluice.NoDeviceError) as refusal:
        sluice.Context("hip:*")
    assert reason and reason in str(refusal.value)


def test_a_hidden_gpu_is_not(card, monkeypatch):
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "")
    assert not warnings_of(None)


def test_another_kind_of_card_is_not(card):
    (card / "class").write_text("0x040300\n")
    assert not warnings_of(None)
