"""Damaged, oversized and hostile files are refused, and the next good one is read."""

import io
import os
import signal
import struct
import tracemalloc
import zlib
from contextlib import suppress

import h5py
import hdf5plugin
import numpy as np
import psutil
import pytest

from coastlock.dwell import limits
from coastlock.dwell.containers import hdf5
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import DwellFile, read_dwell, read_dwell_file
from coastlock.dwell.validate import dwell_from_variables
from coastlock.errors import CoastlockError, InputError, TooLargeError
from coastlock.runtime.admission import Claim, MemoryLimit
from coastlock.scans.uploads import read_uploads
from coastlock.settings import Settings
from tests import forms

every_container = pytest.mark.parametrize("write", forms.CONTAINERS.values(), ids=forms.CONTAINERS)


@every_container
def test_a_truncated_file_is_called_that(write, spectra):
    body = write(spectra)
    for share in (0.1, 0.5, 0.999):
        with pytest.raises(InputError, match="truncated"):
            read_dwell(body[: int(share * len(body))])


@every_container
def test_fuzzed_files_give_a_dwell_or_a_refusal(write, small):
    body, refused = write(small), 0
    for mutant in forms.mutants(body, 60 if b"\x89HDF" in body else 300):
        try:
            assert not np.isinf(read_dwell(mutant).values).any()
        except InputError as error:
            refused += 1
            assert str(error).isprintable()
    assert refused > 5
    np.testing.assert_array_equal(read_dwell(body).values, small["power"])


@pytest.mark.parametrize("container", ["npz", "npz compressed", "MATLAB v7", "NetCDF 4 compressed"])
def test_a_checksum_catches_any_flipped_bit(container, spectra):
    body = forms.CONTAINERS[container](spectra)
    for at in range(len(body) // 3, len(body) // 2, 4001):
        with suppress(InputError):
            dwell = read_dwell(body[:at] + bytes([body[at] ^ 4]) + body[at + 1 :])
            np.testing.assert_array_equal(dwell.values, spectra["power"])


@pytest.mark.parametrize("container", forms.HUGE_DECLARATIONS)
def test_a_small_file_that_declares_a_huge_array_allocates_nothing(container):
    body = forms.HUGE_DECLARATIONS[container]()
    assert len(body) < 10_000
    tracemalloc.start()
    with pytest.raises(TooLargeError, match="`power` of shape"):
        read_dwell(body)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < limits.MIB


@every_container
def test_memory_is_reserved_before_it_is_taken(write):
    power = np.ones((64, 16, 64 if write is forms.json_text else 1024), np.float64)
    body = write({"power": power, "prf_hz": 4.0, "carrier_hz": 1e7})
    reserved = []
    tracemalloc.start()
    read_dwell(body, reserved.append)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < sum(reserved) + 3 * limits.MIB

    def refuse(_):
        raise CoastlockError("busy")

    with pytest.raises(CoastlockError, match=r"^busy$"):
        read_dwell(body, refuse)


def test_unpacking_stops_at_the_declared_size(small):
    plain = forms.mat5({"power": small["power"]})
    bomb = zlib.compress(plain[128:] + bytes(20 * limits.MIB))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_dwell(plain[:128] + struct.pack("<II", 15, len(bomb)) + bomb)


def test_the_unpacked_size_is_limited(monkeypatch, spectra):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", spectra["power"].nbytes - 1)
    for container in ("npz compressed", "MATLAB v7 struct", "NetCDF 4"):
        with pytest.raises(TooLargeError, match="unpacked"):
            read_dwell(forms.CONTAINERS[container](spectra))


@pytest.mark.parametrize(
    ("shape", "message"), [((150_001, 1, 8), "150,001 cells"), ((1, 1, 65_537), "65,537 bins")]
)
def test_cells_and_bins_are_limited(shape, message):
    with pytest.raises(TooLargeError, match=message):
        dwell_from_variables({"features": np.zeros(shape, np.int8)})
    assert dwell_from_variables({"features": np.zeros((150_000, 8))}).grid == (150_000, 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda: b'{"power":' + b"[" * 100_000, "deeper than 200"),
        (lambda: b'{"power":[' + b"0," * 3_000_000, "the limit is 3,000,000"),
        (lambda: b"{".ljust(64 * limits.MIB + 1), "the JSON has 67,108,865 bytes"),
        (lambda: b'{"power":[1],"dwell_id":"%s"}' % (b"x" * 257), "`dwell_id` has 257"),
        (lambda: forms.npz({f"v{n}": 0 for n in range(1001)}), "1,001 variables"),
    ],
)
def test_size_and_depth_are_limited(body, message):
    with pytest.raises(TooLargeError, match=message):
        read_dwell(body())


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "sparse.npz").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError, match="the limit is 335,544,320"):
        read_dwell_file(tmp_path / "sparse.npz")


def test_a_pickle_is_never_loaded(small):
    pickled = np.array([{"a": 1}], object)
    assert read_dwell(forms.npz(small | {"notes": pickled})).ignored_variables == ("notes",)
    with pytest.raises(InputError, match="`dwell_id` holds pickled objects"):
        read_dwell(forms.npz(small | {"dwell_id": pickled}))


@pytest.mark.parametrize("way", ["soft link", "external link", "external storage", "virtual"])
def test_hdf5_never_reads_from_elsewhere(tmp_path, small, way):
    power = small["power"]
    power.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["power"] = power
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.update({"doppler_hz": small["doppler_hz"], "carrier_hz": 1e7, "real": power})
        if way == "soft link":
            file["power"] = h5py.SoftLink("/real")
        elif way == "external link":
            file["power"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "power")
        elif way == "external storage":
            file.create_dataset("power", power.shape, "f4", external=tmp_path / "raw")
        else:
            layout = h5py.VirtualLayout(power.shape, "f4")
            layout[...] = h5py.VirtualSource(tmp_path / "other.h5", "power", power.shape)
            file.create_virtual_dataset("power", layout)
    with pytest.raises(InputError, match=r"`power` is .* never followed"):
        read_dwell(content.getvalue())


@pytest.mark.parametrize(
    ("fate", "error", "message"),
    [
        (signal.SIGSEGV, InputError, "hung or crashed"),
        (signal.SIGKILL, OSError, "was ended"),
        (signal.SIGSTOP, OSError, "was ended"),
    ],
)
def test_a_helper_s_death_is_blamed_on_the_file_only_if_it_crashed(
    monkeypatch, small, fate, error, message
):
    body = forms.netcdf4(small)
    read_dwell(body)
    helper = psutil.Process(hdf5._idle[-1].process.pid)
    with monkeypatch.context() as patch, pytest.raises(error, match=message):
        patch.setattr(hdf5, "_WALL_SECONDS", 0.3 if fate == signal.SIGSTOP else 60)
        read_dwell(body, reserve=lambda _: helper.send_signal(fate))
    assert not helper.is_running()
    np.testing.assert_array_equal(read_dwell(body).values, small["power"])


def test_a_helper_outlasts_a_supervisor_s_request_to_stop(small):
    body = forms.netcdf4(small)
    read_dwell(body)
    helper = hdf5._idle[-1].process
    assert read_dwell(body, reserve=lambda _: helper.terminate()).grid == (3, 2)


def test_a_file_that_sends_the_hdf5_library_into_a_loop_is_refused(small):
    body = bytearray(forms.netcdf4(small))
    first_object = body.index(b"GCOL") + 16
    body[first_object : first_object + 16] = bytes(16)  # of no length, so the heap never ends
    with pytest.raises(InputError, match="truncated or damaged"):
        read_dwell(body)
    assert read_dwell(forms.netcdf4(small)).grid == (3, 2)


@every_container
def test_a_scan_counts_cells_without_changing_the_body(write, spectra):
    body = bytearray(write(spectra))
    (upload,) = read_uploads(memoryview(body), "", Settings(), Claim(MemoryLimit(1 << 30)))
    assert upload.result_room_bytes == 4096 + 242 * 24 * 8
    assert read_dwell(body).grid == (24, 8)


@pytest.mark.parametrize("form", ["zstd", "bzip2", "blosc_lz4", "NETCDF3_CLASSIC"])
def test_fuzzed_series_under_a_profile_give_dwells_or_refusals(small, form):
    power = np.stack([small["power"]] * 32).round()
    variables = {
        "RD": (("time", "gate", "beam", "bin"), power, {"valid_max": 50.0, "missing_value": "-9"}),
        "bin": (("bin",), small["doppler_hz"], {"units": "Hz"}),
        "gate": (("gate",), [1e6, 2e6, 3e6], {"units": "m"}),
        "time": (
            ("time",),
            np.arange(32.0),
            {"units": "days since 2000-1-1", "calendar": "julian"},
        ),
    }
    options = {"file_format" if "NETCDF" in form else "compression": form}
    body, refused = forms.netcdf_by_library(variables, **options), 0
    radar = RadarProfile.from_text('name="a"\nnames.power="RD"\nvalues.carrier_hz=1e7')
    for mutant in forms.mutants(body, 300 if "NETCDF" in form else 40):
        try:
            assert not np.isinf(DwellFile.read(mutant, radar=radar).dwell(0).values).any()
        except InputError as error:
            refused += 1
            assert str(error).isprintable()
    assert refused > 3
    np.testing.assert_array_equal(DwellFile.read(body, radar=radar).dwell(31).values, power[31])


def test_a_codec_unpacks_no_more_than_the_limit(monkeypatch, small):
    body = forms.hdf5(small | {"power": np.zeros((64, 64, 16), "f4")}, **hdf5plugin.Zstd())
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10 * len(body))
    with pytest.raises(TooLargeError, match="unpacked"):
        read_dwell(body)


def test_a_codec_that_will_not_load_is_not_the_file_s_fault(monkeypatch, tmp_path, small):
    body = forms.hdf5(small, **hdf5plugin.Zstd())
    (tmp_path / "hdf5plugin.py").write_text("raise ImportError('no memory to map it')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(hdf5, "_idle", [])
    with pytest.raises(OSError, match="lacks a library: no memory"):
        read_dwell(body)


def test_the_dwells_in_a_file_are_limited():
    many = {"power": np.ones((4097, 1, 1, 8)), "time": np.arange(4097), "prf_hz": 4}
    with pytest.raises(TooLargeError, match="4,097 dwells"):
        DwellFile.read(forms.npz(many))


def test_groups_that_hold_themselves_are_not_searched_for_ever():
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        for number in range(40):
            file[f"g{number}"] = file["/"]
    with pytest.raises(InputError, match=r"the data .* is missing"):
        read_dwell(content.getvalue())
