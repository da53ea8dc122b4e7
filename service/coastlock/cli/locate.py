"""`coastlock locate` and `coastlock fixes`: the live correction from recorded dwells, offline."""

import csv
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from coastlock.cli.app import Device, MaskFile, RadarFile, app
from coastlock.cli.classify import Files, ModelFolder
from coastlock.errors import InputError

if TYPE_CHECKING:
    from coastlock.library import OfflineAtlas

AsJson = Annotated[bool, Option("--json", help="Print what the service would answer, not CSV.")]
Values = Annotated[list[float] | None, Option(help="Repeat it for each point.")]

_PAIRS = ("range_km", "azimuth_deg"), ("lat", "lon")


@app.command()
def locate(
    files: Files,
    carrier_hz: Annotated[float, Option(help="The carrier that the points are for.")],
    range_km: Values = None,
    azimuth_deg: Values = None,
    lat: Values = None,
    lon: Values = None,
    points: Annotated[
        Path | None,
        Option(metavar="FILE", help="A CSV file of range_km and azimuth_deg, or of lat and lon."),
    ] = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="Write the registration table, as .nc or .csv.")
    ] = None,
    time: Annotated[str | None, Option(help="ISO 8601. [default: the last dwell's]")] = None,
    mode: Annotated[str | None, Option(help="E, F, 2F... [default: the strongest seen]")] = None,
    site: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="LAT LON BORESIGHT", help="Which radar, if the dwells are from several."),
    ] = None,
    soundings: Annotated[
        list[Path] | None, Option(metavar="FILE", help="JSON or a GIRO export; may be repeated.")
    ] = None,
    as_json: AsJson = False,
    model: ModelFolder = None,
    device: Device = None,
    radar: RadarFile = None,
    land_mask: MaskFile = None,
) -> None:
    """Place radar coordinates on the ground, or the reverse, from the fixes of recorded dwells."""
    from coastlock.atlas.questions import Locate, Table, checked
    from coastlock.results.formats import json_bytes
    from coastlock.results.summary import csv_text

    setting = dict(zip(("site_lat", "site_lon", "boresight_deg"), site or (), strict=False))
    asked: dict[str, Any] = {"carrier_hz": carrier_hz, "time": time, "mode": mode, **setting}
    given = {"range_km": range_km, "azimuth_deg": azimuth_deg, "lat": lat, "lon": lon}
    lists = {name: values for name, values in given.items() if values}
    if points and lists:
        raise InputError("the points are given twice; expected --points or values, not both")
    lists = _read_points(points) if points else lists
    if table and table.suffix.lower() not in (".nc", ".csv"):
        raise InputError(f"--table is {table}; expected a name that ends in .nc or .csv")
    # A mistake should show before the dwells are worked through.
    checked(Locate if lists or not table else Table, asked | lists)

    with _atlas_of(files, model, device, radar, land_mask) as atlas:
        for file in soundings or ():
            atlas.add_soundings(file)
        if table:
            as_csv = table.suffix.lower() == ".csv"
            table.write_bytes(atlas.table(format="csv" if as_csv else "netcdf", **asked))
        if lists:
            found: Any = atlas.locate(**asked, **lists)
            if as_json:
                print(json_bytes(found).decode())
            else:
                titles = [*_PAIRS[0], *_PAIRS[1], "error95_km", "mode"]
                rows = zip(*(found[title] for title in titles), strict=True)
                cells = ([v if v == v else None for v in (*row, found["age_s"])] for row in rows)
                print(csv_text([[*titles, "age_s"], *cells]), end="")


@app.command()
def fixes(
    files: Files,
    status: Literal["ok", "partial", "refused"] | None = None,
    since: Annotated[str | None, Option(help="ISO 8601, included.")] = None,
    until: Annotated[str | None, Option(help="ISO 8601, not included.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON, with each radar's sectors and steady errors.")
    ] = False,
    model: ModelFolder = None,
    device: Device = None,
    radar: RadarFile = None,
    land_mask: MaskFile = None,
) -> None:
    """Register recorded dwells, and print their fixes in order of time as CSV."""
    from coastlock.atlas.questions import Fixes, checked
    from coastlock.atlas.rows import rows_csv
    from coastlock.results.formats import json_bytes

    filters = {"status": status, "since": since, "until": until}
    checked(Fixes, filters)
    with _atlas_of(files, model, device, radar, land_mask) as atlas:
        rows = list(atlas.fixes(**filters))
        if as_json:
            print(json_bytes({"fixes": rows, "radars": atlas.radars()}).decode())
        else:
            print(rows_csv(rows), end="")


@contextmanager
def _atlas_of(
    paths: list[Path], model: Path | None, device: Any, radar: Path | None, mask: Path | None
) -> Iterator["OfflineAtlas"]:
    """A bad file costs one line, and at the end exit status 1."""
    from coastlock.cli.batch import cause_of, each_dwell
    from coastlock.dwell.names import printable
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock.dwell.read import dwell_files
    from coastlock.earth.land_mask import LandMask
    from coastlock.library import OfflineAtlas, load_model
    from coastlock.settings import Settings

    land_mask = LandMask.chosen(Settings.load(land_mask=mask).land_mask)
    atlas, failed = OfflineAtlas(model=load_model(model, device), land_mask=land_mask), False
    for origin, read in each_dwell(dwell_files(paths), RadarProfile.chosen(radar), labels=False):
        try:
            atlas.register(read())
        except (InputError, OSError, MemoryError) as error:
            print(
                printable(f"coastlock: {origin}: {cause_of(error, origin.file)}"), file=sys.stderr
            )
            failed = True
    yield atlas
    if failed:
        raise SystemExit(1)


def _read_points(file: Path) -> dict[str, Any]:
    """With both pairs of columns, as in this command's own output, the radar's are taken."""
    from coastlock.atlas.questions import text_of

    text = text_of(file.read_bytes()).lower()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        titles, *rows = [[cell.strip() for cell in line] for line in lines if line] or [[]]
        for pair in _PAIRS:
            if set(pair) <= set(titles):
                columns = ([row[titles.index(name)] for row in rows] for name in pair)
                # Where semicolons part the columns, a comma is a decimal point.
                numbers = (
                    [
                        float(c.replace(",", ".") if delimiter == ";" else c) if c else None
                        for c in cells
                    ]
                    for cells in columns
                )
                return dict(zip(pair, numbers, strict=True))
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{file} has a row that is not all numbers: {error}") from error
    raise InputError(f"{file} lacks its titles; expected range_km and azimuth_deg, or lat and lon")
