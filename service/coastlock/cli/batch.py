"""Many dwell files through the pipeline, for a person at a terminal."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from rich.console import Console
from rich.progress import track

from coastlock.cli.result_folder import Origin, ResultFolder, render
from coastlock.dwell.names import printable
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import DwellFile, dwell_files
from coastlock.dwell.types import UNKNOWN, Dwell, label_names
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.inference.devices import Device
from coastlock.library import load_model
from coastlock.pipeline import Result, process
from coastlock.results.formats import answer_of, json_bytes, warnings_of
from coastlock.results.summary import Row, summary_row
from coastlock.runtime.admission import is_large
from coastlock.system.process import cpu_quota

_MOST_THREADS = 4  # more would only wait for the interpreter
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
    radar_file: Path | None = None,
    *,
    as_json: bool,
) -> None:
    """Register too, given a land mask. A bad file costs one line, and at the end exit status 1."""
    radar = RadarProfile.chosen(radar_file)
    files, model = dwell_files(paths), load_model(model_folder, device)
    formats = formats or (["json"] if out else [])
    folder = ResultFolder(out or Path(), files) if formats else None
    rows, table, failed = [], list[Row](), 0
    dwells = each_dwell(_with_progress(files, hidden=as_json), radar)
    for origin, work in _on_all_cores(partial(process, model=model, land_mask=land_mask), dwells):
        try:
            result = replace(work.result(), source=origin.source)
            contents = {kind: render(kind, result, land_mask) for kind in formats}
            name = folder.write(origin, contents) if folder else origin.stem
        except (InputError, OSError, MemoryError) as error:
            message = cause_of(error, origin.file)
            _tell(origin, message + (_set_aside(folder, origin) if folder else ""))
            table.append({"source": origin.source, "error": message})
            failed += 1
            if as_json:
                _print_json(origin, {"error": message})
            continue
        table.append({"result_name": printable(name), **summary_row(result)})
        if folder and name != origin.stem and not folder.has_twin(origin.file):
            _tell(origin, f"its results are named {name}, since {origin.stem} is another file's")
        if as_json:
            _print_json(
                origin, ({"result_name": printable(name)} if folder else {}) | answer_of(result)
            )
            continue
        for remark in _remarks(result):
            _tell(origin, remark)
        rows.append({"dwell": printable(name), **_summary(result)})
    if rows:
        print(_table(rows))
        print(f"{len(rows)} of {len(table)} dwells done, with model {printable(model.version)}")
    if folder:
        folder.finish(table)
    if failed:
        raise SystemExit(1)


def each_dwell(
    files: Iterable[Path], radar: RadarProfile, *, labels: bool = True
) -> Iterator[tuple[Origin, Callable[[], Dwell]]]:
    """Where each dwell is from, and a function that gives it or raises what is wrong with it."""
    for file in files:
        try:
            dwells = DwellFile.at(file, labels=labels, radar=radar)
        except (InputError, OSError, MemoryError) as error:
            yield Origin(file), partial(_raise, error)
            continue
        for index in range(len(dwells)):
            yield Origin(file, index if len(dwells) > 1 else None), partial(dwells.dwell, index)
        del dwells  # before the next file is read


def _on_all_cores(
    work: Callable[[Dwell], Result], dwells: Iterable[tuple[Origin, Callable[[], Dwell]]]
) -> Iterator[tuple[Origin, Future[Result]]]:
    """In their order, with the next few under way. None is read beside a large one."""
    threads = min(cpu_quota(), _MOST_THREADS)
    begun: deque[tuple[Origin, Future[Result]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for origin, read in dwells:
            ahead = threads
            try:
                dwell = read()
            except (InputError, OSError, MemoryError) as error:
                begun.append((origin, pool.submit(_raise, error)))
            else:
                ahead = 0 if is_large(dwell) else threads
                begun.append((origin, pool.submit(work, dwell)))
                del dwell
            while len(begun) > ahead:
                yield begun.popleft()
        yield from begun


def _raise(error: Exception) -> NoReturn:
    raise error


def _with_progress(files: list[Path], *, hidden: bool) -> Iterable[Path]:
    console = Console(stderr=True)
    if hidden or len(files) == 1 or not console.is_terminal:
        return files
    return track(files, "Dwells", console=console, transient=True)


def cause_of(error: Exception, file: Path) -> str:
    """Why a dwell file failed, with the name of any other file that is at fault."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    other = error.filename2 or error.filename
    return error.strerror if other in (None, str(file)) else f"{other}: {error.strerror}"


def _set_aside(folder: ResultFolder, origin: Origin) -> str:
    try:
        moved = ", ".join(each.name for each in folder.set_aside(origin))
    except OSError as error:
        return f"; its earlier result could not be set aside ({cause_of(error, origin.file)})"
    return moved and f"; set aside {moved}"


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
    remarks = [f"warning: {warning}" for warning in warnings_of(result)]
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


def _tell(origin: Origin, message: str) -> None:
    print(printable(f"coastlock: {origin}: {message}"), file=sys.stderr)


def _print_json(origin: Origin, fields: Mapping[str, object]) -> None:
    place: dict[str, object] = {"file": printable(str(origin.file))}
    place |= {} if origin.index is None else {"index": origin.index}
    sys.stdout.buffer.write(json_bytes({**place, **fields}) + b"\n")
    sys.stdout.buffer.flush()
