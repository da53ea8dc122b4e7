"""The fix log's entries as rows: a page at a time, as JSON's values or as CSV."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypedDict

from coastlock.atlas.database import Selection
from coastlock.atlas.entry import HEAD, LogEntry, iso_time, seconds_of, unpacked
from coastlock.atlas.log import FixLog
from coastlock.atlas.questions import Fixes
from coastlock.atlas.radars import Radars
from coastlock.dwell.names import shown
from coastlock.errors import InputError
from coastlock.results.formats import json_bytes
from coastlock.results.summary import csv_text

Row = dict[str, Any]

_COLUMNS = (
    "id dwell_id time arrival radar sector carrier_hz model_version status reason "
    "range_offset_km cross_range_offset_km east_offset_km north_offset_km virtual_height_km"
)


class Page(TypedDict):
    fixes: list[Row]
    next: Annotated[str | None, "Send it as `next` for the rows that follow; null at the end."]
    warnings: list[str]


def page_of(log: FixLog, radars: Radars, question: Fixes) -> tuple[list[Row], str | None]:
    """The rows that a question asks for, and the cursor to those that follow."""
    since = seconds_of(question.since) if question.since else -math.inf, ""
    until = seconds_of(question.until) if question.until else math.inf, ""
    is_backwards = question.order == "newest"
    if cursor := question.next or question.cursor:
        time_s, entry_id = _place_of(cursor)
        if is_backwards:
            until = min(until, (time_s, entry_id + "+"))
        else:
            since = max(since, (time_s, entry_id))
    selection = Selection(
        sector=question.sector,
        statuses=(question.status,) if question.status else (),
        since=since,
        until=until,
        limit=question.limit + 1,
        newest_first=is_backwards,
        fields=HEAD + 1,
    )
    selections = [selection]
    if (name := question.radar) is not None:
        selections = [
            replace(
                selection,
                site=radar.sites,
                name=None if name in (radar.id, *radar.opaque_ids) else name,
            )
            for radar in radars.called(name)
        ]
    found = [entry for each in selections for entry in log.select(each)]
    found.sort(key=lambda entry: (entry.time_s, entry.id), reverse=is_backwards)
    rows = [row_of(entry, radars) for entry in found[: question.limit] if log.is_sound(entry)]
    following = found[question.limit :]
    return rows, f"{following[0].time_s!r}_{following[0].id}" if following else None


def every_row(
    ask: Callable[[dict[str, Any]], Mapping[str, Any]], filters: Mapping[str, Any]
) -> Iterator[Row]:
    """Those of page after page, or only the first `limit`."""
    question, left = dict(filters), filters.get("limit") or math.inf
    while left > 0:
        page = ask(question | {"limit": min(left, 1000)})
        yield from page["fixes"]
        question["next"], left = page["next"], left - len(page["fixes"]) if page["next"] else 0


def row_of(entry: LogEntry, radars: Radars) -> Row:
    """The fix without its cells, beside what identifies its dwell."""
    radar = radars.of(entry.site)
    return {
        "id": entry.id,
        "time": iso_time(entry.time_s),
        "arrival": iso_time(entry.arrival_s),
        "radar": entry.name or (radar and radar.id),
        "sector": entry.sector,
        **unpacked(entry.summary),
    }


def rows_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """What a row lacks is left empty, and a list is written as JSON."""
    titles = list(dict.fromkeys([*_COLUMNS.split(), *(title for row in rows for title in row)]))
    values = ([row.get(title) for title in titles] for row in rows)
    cells = ([json_bytes(v).decode() if isinstance(v, list) else v for v in row] for row in values)
    return csv_text([titles, *cells])


def _place_of(cursor: str) -> tuple[float, str]:
    time_s, _, entry_id = cursor.partition("_")
    try:
        if math.isfinite(float(time_s)) and entry_id.isalnum():
            return float(time_s), entry_id
    except ValueError:
        pass
    raise InputError(f"`next` is '{shown(cursor)}'; expected the `next` of an earlier answer")
