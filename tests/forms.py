"""One set of variables in each container, written by other libraries than the readers use."""

import io
import json
import struct
import zipfile
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5netcdf
import h5py
import netCDF4
import numpy as np
import scipy.io
from tritonclient.http import InferenceServerClient, InferInput
from tritonclient.utils import np_to_triton_dtype

from coastlock.dwell.names import DATA
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from tests.painted import AEGEAN, looking_at

AXES = ("range", "azimuth", "doppler")
_MATLAB_73_HEADER = b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\0\2IM"


def scene_dwell():
    """48 × 16 cells over the Aegean, whose coasts give a fix."""
    geometry = looking_at(*AEGEAN, grid=(48, 16))
    settings = {"radar": Radar(15e6, 4.0, 128), "conditions": Conditions(55.0)}
    return simulate_scene(np.random.default_rng(0), geometry, **settings).dwell


def npz(variables, compressed=False):
    file = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(file, **variables)
    return file.getvalue()


def mat5(variables, compressed=False, in_struct=False):
    file = io.BytesIO()
    scipy.io.savemat(
        file, {"dwell": variables} if in_struct else variables, do_compression=compressed
    )
    return file.getvalue()


def mat73(variables, compressed=False, in_struct=False):
    """As MATLAB lays it out: axes reversed, text as UTF-16, complex numbers as records."""
    content = io.BytesIO()
    with h5py.File(content, "w", userblock_size=512) as file:
        group = file.create_group("dwell") if in_struct else file
        for name, value in variables.items():
            kind = "char" if isinstance(value, str) else "double"
            values = np.frombuffer(value.encode("utf-16-le"), "<u2") if kind == "char" else value
            values = np.atleast_2d(values).T
            if values.dtype.kind == "c":
                values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
            dataset = group.create_dataset(name, data=values, compression=compressed * 1 or None)
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
    return _MATLAB_73_HEADER + content.getvalue()[len(_MATLAB_73_HEADER) :]


def as_pairs(value):
    values = np.asarray(value)
    return np.stack([values.real, values.imag], -1) if values.dtype.kind == "c" else values


def _named(name, value, order):
    """Values and dimension names, with the data's axes in the given order."""
    values = as_pairs(value)
    if name.lower() not in DATA:
        return values, [f"{name}_{axis}" for axis in range(values.ndim)]
    axes = [*order, 3][: values.ndim]
    return values.transpose(axes), [(*AXES, "complex")[axis] for axis in axes]


def netcdf3(variables, order=(0, 1, 2), records=False, attributes=None):
    """Text goes in the file's attributes; `attributes` are those of the data."""
    content = io.BytesIO()
    file = scipy.io.netcdf_file(content, "w", version=2)
    if records:
        file.createDimension(AXES[order[0]], None)
    for name, value in variables.items():
        if isinstance(value, str):
            setattr(file, name, value.encode())
            continue
        values, dimensions = _named(name, value, order)
        if values.dtype.str[1:] not in ("i1", "i2", "i4", "f4"):
            values = values.astype(float)
        if not dimensions:  # SciPy writes scalars over the records
            values, dimensions = values[None], ["one"]
        for dimension, length in zip(dimensions, values.shape, strict=True):
            if dimension not in file.dimensions:
                file.createDimension(dimension, length)
        variable = file.createVariable(name, values.dtype.char, dimensions)
        variable[:] = values
        for key, setting in (attributes or {}).items() if name.lower() in DATA else ():
            setattr(variable, key, setting)
    file.flush()
    return content.getvalue()


def netcdf4(variables, order=(0, 1, 2), compressed=False, attributes=None):
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        for name, value in variables.items():
            if isinstance(value, str):
                file.create_variable(name, (), h5py.string_dtype())[()] = value
                continue
            values, dimensions = _named(name, value, order)
            if values.dtype.str[1:] == "f2":
                values = values.astype(np.float32)
            file.dimensions.update(zip(dimensions, values.shape, strict=True))
            packing = {"compression": 1, "shuffle": True} if compressed and dimensions else {}
            variable = file.create_variable(name, dimensions, data=values, **packing)
            variable.attrs.update((attributes or {}) if name.lower() in DATA else {})
    return content.getvalue()


def netcdf_by_library(variables, file_format="NETCDF4", **options):
    """Through the NetCDF C library. A value is an array, or (dimensions, array[, attributes]).

    `options`, such as `compression`, are for the variables with three axes or more.
    """
    with TemporaryDirectory() as folder:
        with netCDF4.Dataset(path := Path(folder, "file.nc"), "w", format=file_format) as file:
            for name, value in variables.items():
                described = value if isinstance(value, tuple) else ((), value)
                dimensions, values, attributes = (*described, {})[:3]
                values, attributes = np.asanyarray(values), dict(attributes)
                for dimension, length in zip(dimensions, values.shape, strict=True):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, length)
                settings = {"fill_value": attributes.pop("_FillValue", None)}
                settings |= options if len(dimensions) > 2 else {}
                kind = str if values.dtype.kind == "U" else values.dtype
                variable = file.createVariable(name, kind, dimensions, **settings)
                variable[...] = values.astype(object) if kind is str and dimensions else values
                variable.setncatts(attributes)  # afterwards, so that the values are as stored
        return path.read_bytes()


def hdf5(variables, user_block=b"", **options):
    """Plain HDF5; `options` are for the variables with three axes."""
    content = io.BytesIO()
    with h5py.File(content, "w", userblock_size=len(user_block)) as file:
        for name, value in variables.items():
            file.create_dataset(name, data=value, **(options if np.ndim(value) == 3 else {}))
    return user_block + content.getvalue()[len(user_block) :]


THEIR_PROFILE = """name = "north"
axes = ["azimuth", "range", "doppler"]

[names]
power_db = "RDmap"
carrier_hz = "freq"
range_km = "gates"
azimuth_deg = "beams"

[units]
carrier_hz = "MHz"
range_km = "m"
azimuth_deg = "bearing"
time = "posix"

[values]
site_lat = {0.site_lat!r}
site_lon = {0.site_lon!r}
boresight_deg = {0.boresight_deg!r}
virtual_height_km = {0.virtual_height_km!r}
"""


def as_theirs(dwell):
    """A dwell's variables as another processor writes them, and the profile that says how."""
    geometry = dwell.geometry
    variables = {
        "RDmap": 10 * np.log10(dwell.values.astype(float)).swapaxes(0, 1),
        "freq": dwell.axis.carrier_hz / 1e6,
        "doppler_hz": dwell.axis.doppler_hz,
        "gates": 1e3 * geometry.range_km,
        "beams": (geometry.azimuth_deg + geometry.boresight_deg) % 360,
        "time": 1741944600.0,
        "labels": dwell.labels.T,
    }
    return variables, THEIR_PROFILE.format(geometry)


def json_text(variables):
    return json.dumps({name: as_pairs(v).tolist() for name, v in variables.items()}).encode()


def infer_inputs(variables, binary=True):
    inputs = []
    for name, value in variables.items():
        values = np.array([value], object) if isinstance(value, str) else as_pairs(value)
        values = np.atleast_1d(values).astype(values.dtype.newbyteorder("="), copy=False)
        tensor = InferInput(name, values.shape, np_to_triton_dtype(values.dtype))
        inputs.append(tensor.set_data_from_numpy(values, binary_data=binary))
    return inputs


def tensors(variables):
    """An inference request's body, and the length of its header."""
    return InferenceServerClient.generate_request_body(infer_inputs(variables))


CONTAINERS = {
    "npz": npz,
    "npz compressed": partial(npz, compressed=True),
    "MATLAB v6": mat5,
    "MATLAB v7": partial(mat5, compressed=True),
    "MATLAB v6 struct": partial(mat5, in_struct=True),
    "MATLAB v7 struct": partial(mat5, compressed=True, in_struct=True),
    "MATLAB v7.3": mat73,
    "MATLAB v7.3 struct": partial(mat73, compressed=True, in_struct=True),
    "NetCDF 3": netcdf3,
    "NetCDF 3 records": partial(netcdf3, order=(2, 0, 1), records=True),
    "NetCDF 4": netcdf4,
    "NetCDF 4 compressed": partial(netcdf4, order=(1, 2, 0), compressed=True),
    "JSON": json_text,
}


def mutants(body, count, seed=0):
    """Copies with flipped bits, extreme numbers, and pieces cut out or repeated."""
    rng = np.random.default_rng(seed)
    extremes = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"9e99"]
    for _ in range(count):
        mutant = bytearray(body)
        for _ in range(rng.integers(1, 6)):
            at, size = rng.integers(len(mutant)), rng.integers(1, 32)
            match rng.choice(5, p=[0.35, 0.35, 0.2, 0.05, 0.05]):
                case 0:
                    mutant[at] ^= 1 << rng.integers(8)
                case 1:
                    mutant[at] = rng.integers(256)
                case 2:
                    mutant[at - at % 4 : at - at % 4 + 4] = extremes[rng.integers(len(extremes))]
                case 3:
                    del mutant[at : at + size]
                case 4:
                    mutant[at:at] = mutant[at : at + size]
        yield memoryview(mutant)


_HUGE = (20_000, 500, 1000)  # 40 GB of float32
_TINY = {"power": np.ones((3, 5, 7), np.float32), "prf_hz": 4.0, "carrier_hz": 1e7}


def _huge_npz():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive, archive.open("power.npy", "w") as member:
        header = {"descr": "<f4", "fortran_order": False, "shape": _HUGE}
        np.lib.format.write_array_header_1_0(member, header)
    return content.getvalue()


def _huge_hdf5():
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.create_dataset("power", _HUGE, "f4", chunks=(1, 500, 1000))
    return content.getvalue()


def _huge_netcdf3():
    return netcdf3(_TINY).replace(b"range\0\0\0\0\0\0\3", b"range\0\0\0\x7f\0\0\0")


HUGE_DECLARATIONS = {
    "npz": _huge_npz,
    "MATLAB v6": lambda: mat5(_TINY).replace(
        struct.pack("<3i", 3, 5, 7), struct.pack("<3i", *_HUGE)
    ),
    "NetCDF 3": _huge_netcdf3,
    "HDF5": _huge_hdf5,
}
