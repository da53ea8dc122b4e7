"""Many dwell files through the pipeline, for a person at a terminal."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from coastlock.dwell.names import printable
from coastlock.dwell.read import RESULT_MARK, dwell_files, read_dwell_file
from coastlock.dwell.types import UNKNOWN, label_names
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.inference.devices import Device
from coastlock.library import load_model
from coastlock.pipeline import Result, process
from coastlock.results.formats import (
    answer_of,
    json_bytes,
    result_json,
    result_netcdf,
    result_npz,
)
from coastlock.results.gis import to_csv, to_geojson
from coastlock.system.files import write_atomically

_OFFSETS = {
    "range km": "range_offset_km",
    "cross km": "cross_range_offset_km",
    "east km": "east_offset_km",
    "north km": "north_offset_km",
}


def run_batch(
    paths: list[Path],
    model_folder: Path | None,
    device: Device | None,
    land_mask: LandMask | None,
    out: Path | None,
    formats: Sequence[str],
    *,
    as_json: bool,
) -> None:
    """Register too, given a land mask. A bad file costs one line, and at the end exit status 1."""
    files, model = dwell_files(paths), load_model(model_folder, device)
    formats, out = formats or (["json"] if out else []), out or Path()
    out.mkdir(parents=True, exist_ok=True)
    rows, failed = [], 0
    for file, name in zip(_with_progress(files, hidden=as_json), _result_names(files), strict=True):
        try:
            result = process(read_dwell_file(file), model, land_mask)
        except (InputError, OSError, MemoryError) as error:
            message = getattr(error, "strerror", None) or str(error)
            _tell(file, message)
            failed += 1
            if as_json:
                _print_json(file, {"error": message})
            continue
        for kind in formats:
            suffix = "nc" if kind == "netcdf" else kind
            write_atomically(
                out / f"{name}{RESULT_MARK}.{suffix}", _render(kind, result, land_mask)
            )
        if as_json:
            _print_json(file, answer_of(result))
            continue
        for remark in _remarks(result):
            _tell(file, remark)
        rows.append({"dwell": printable(name), **_summary(result)})
    if rows:
        print(_table(rows))
        print(f"{len(rows)} of {len(files)} dwells done, with model {printable(model.version)}")
    if failed:
        raise SystemExit(1)


def _with_progress(files: list[Path], *, hidden: bool) -> Iterable[Path]:
    console = Console(stderr=True)
    if hidden or len(files) == 1 or not console.is_terminal:
        return files
    return track(files, "Dwells", console=console, transient=True)


def _result_names(files: list[Path]) -> list[str]:
    """Each file's stem, numbered where an earlier file has taken it."""
    taken: dict[str, str] = {}
    for file in files:
        name, copy = file.stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{file.stem}-{copy}"
        taken[name.casefold()] = name
    return list(taken.values())


def _render(kind: str, result: Result, land_mask: LandMask | None) -> bytes:
    if kind == "png":
        from coastlock.results.picture import picture

        file = io.BytesIO()
        picture(result.dwell, result.map, result.fix, land_mask).savefig(
            file, format="png", dpi=120
        )
        return file.getvalue()
    if result.fix is not None and kind == "geojson":
        return to_geojson(result)
    if result.fix is not None and kind == "csv":
        return to_csv(result).encode()
    return {"json": result_json, "npz": result_npz, "netcdf": result_netcdf}[kind](result)


def _summary(result: Result) -> dict[str, str]:
    labels = result.map.labels
    shares = np.bincount(labels.ravel(), minlength=UNKNOWN + 1) / labels.size
    classes = label_names(result.map.classes)
    row = {"cells": "{} x {}".format(*labels.shape)}
    row |= {f"{printable(name)} %": f"{100 * shares[k]:.1f}" for k, name in classes.items()}
    if result.fix is not None:
        fields: Mapping[str, Any] = result.fix.fields
        row["fix"] = result.fix.status
        offsets = [title for title, name in _OFFSETS.items() if name in fields][:2]
        row |= {title: f"{fields[_OFFSETS[title]]:+.1f}" for title in offsets}
    return row


def _remarks(result: Result) -> list[str]:
    remarks = [f"warning: {warning}" for warning in answer_of(result)["warnings"]]
    if result.fix is not None and result.fix.status != "ok":
        remarks.append(f"fix {result.fix.status}: {result.fix.reason}")
    if ignored := result.dwell.ignored_variables:
        remarks.append(f"ignored {', '.join(ignored)}")
    return remarks


def _table(rows: list[dict[str, str]]) -> str:
    titles = {title: title for row in rows for title in row}
    widths = {title: max(len(row.get(title, "")) for row in (titles, *rows)) for title in titles}
    return "\n".join(
        "  ".join(
            f"{row.get(title, ''):{'<' if title == 'dwell' else '>'}{width}}"
            for title, width in widths.items()
        ).rstrip()
        for row in (titles, *rows)
    )


def _tell(file: Path, message: str) -> None:
    print(printable(f"coastlock: {file}: {message}"), file=sys.stderr)


def _print_json(file: Path, fields: Mapping[str, object]) -> None:
    sys.stdout.buffer.write(json_bytes({"file": printable(str(file)), **fields}) + b"\n")
    sys.stdout.buffer.flush()
