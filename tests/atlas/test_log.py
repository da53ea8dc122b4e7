import random
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from shutil import copy

import numpy as np
import pytest

from coastlock.atlas.atlas import Atlas
from coastlock.atlas.database import Database, Selection
from coastlock.atlas.entry import LogEntry, site_key
from coastlock.atlas.log import FixLog
from coastlock.atlas.questions import Fixes
from coastlock.atlas.rows import every_row
from coastlock.errors import InputError
from tests.atlas.made import NOON_S, atlas_of, entry, locate, sector
from tests.servers import wait_until

EVERY = Selection(limit=10_000)
DAY_S = 86400


def written(path, entries, **bounds):
    with FixLog(path, **bounds) as log:
        for each in entries:
            log.add(each)
        wait_until(lambda: log.written == len(entries))
    return FixLog(path)


def many(count):
    """A second apart, in time and in arrival."""
    one = entry(0)
    return [
        one._replace(id=f"{int(one.id, 16) + (n << 60):024x}", time_s=NOON_S + n)
        for n in range(count)
    ]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fixes.sqlite"


def test_an_entry_enters_once_and_the_answers_outlast_a_restart(path):
    entries = [entry(60), entry(0, sector(11)), entry(30, status="refused")]
    log = written(path, entries + entries[:1])
    assert log.select(EVERY) == [entries[1], entries[2], entries[0]]
    assert locate(Atlas(log), 90)["lat"].tolist() == locate(atlas_of(entries), 90)["lat"].tolist()
    assert path.stat().st_mode & 0o777 == 0o600
    assert LogEntry.decoded(entries[0].encoded()) == entries[0]


def test_the_file_and_the_unwritten_entries_answer_every_selection_alike(path):
    rng = random.Random(0)
    entries = [
        each._replace(
            time_s=rng.randrange(9), site=rng.choice("ab"), status=rng.choice(["ok", "refused"])
        )
        for each in many(40)
    ]
    stored, in_memory = written(path, entries), atlas_of(entries).log
    for _ in range(200):
        since, until = sorted((e.time_s, rng.choice(["", e.id])) for e in rng.sample(entries, 2))
        selection = Selection(
            rng.choice([None, "a"]), statuses=rng.choice([(), ("ok",)]), since=since
        )
        selection = replace(
            selection, until=until, limit=rng.randrange(1, 30), newest_first=rng.random() < 0.5
        )
        assert stored.select(selection) == in_memory.select(selection)
    assert sorted(stored.spans()) == sorted(in_memory.spans())


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_pages_neither_skip_nor_repeat_rows_of_one_time(path, order):
    entries = [each._replace(time_s=NOON_S) for each in many(7)]
    atlas = Atlas(written(path, entries))
    rows = every_row(lambda page: atlas.fixes(Fixes(**page | {"limit": 2})), {"order": order})
    assert [row["id"] for row in rows] == sorted((e.id for e in entries), reverse=order == "newest")


def test_retention_counts_from_arrival_and_takes_a_radar_with_its_last_dwell(path):
    replayed = entry(-3000 * DAY_S)
    expired = entry(None, sector(site_lat=50.0), arrival_s=time.time() - 91 * DAY_S)
    log = written(path, [replayed, expired])
    assert log.select(EVERY) == [replayed]
    assert [span.site for span in log.spans()] == [replayed.site]


def test_a_radar_s_times_and_names_are_those_of_the_dwells_that_are_left(path):
    expired_s = time.time() - 91 * DAY_S
    kept = [entry(0, name="new"), entry(60, name="new")]
    gone = [entry(s, name=n, arrival_s=expired_s) for s, n in ((1e9, "new"), (-60, "old"))]
    assert written(path, kept + gone).spans() == atlas_of(kept).log.spans()


def test_past_its_size_the_log_drops_the_earliest_arrivals(path):
    entries = [each._replace(detail=bytes(4000)) for each in many(300)]
    with FixLog(path, limit_bytes=500_000) as log:
        for each in entries:
            log.add(each)
        wait_until(lambda: len(log.select(EVERY)) < 125)
    kept = FixLog(path).select(EVERY)
    assert len(kept) > 80
    assert kept == entries[-len(kept) :]


def test_while_the_disk_is_full_fixes_count_and_wait(path, monkeypatch, caplog):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with FixLog(path) as log:
        with monkeypatch.context() as patched:
            patched.setattr(Database, "insert", full)
            log.add(fix := entry(0))
            wait_until(lambda: log.trouble)
            found = locate(Atlas(log), 10)
            assert (found["age_s"], found["warnings"]) == (
                10,
                ["the fix log is down: database or disk is full"],
            )
        wait_until(lambda: not log.trouble)
    assert FixLog(path).select(EVERY) == [fix]
    assert "the fix log is down" in caplog.text


@pytest.mark.parametrize(
    ("damage", "least_kept"),
    [
        (lambda b: b[: len(b) // 2] + bytes(8192) + b[len(b) // 2 + 8192 :], 560),
        (lambda b: b[: len(b) * 3 // 4], 400),
        (lambda b: b"not a database" * 300, 0),
    ],
    ids=["pages zeroed", "cut short", "overwritten"],
)
def test_a_damaged_log_is_set_aside_and_what_can_be_read_is_kept(path, damage, least_kept, caplog):
    entries = many(600)
    written(path, entries)._database.close()
    path.write_bytes(damage(path.read_bytes()))
    with FixLog(path) as log:
        log.select(EVERY)
        log.add(fresh := entry(-1))
        wait_until(lambda: list(path.parent.glob("*.damaged")) and log.written)
    first, *kept = FixLog(path).select(EVERY)
    assert first == fresh
    assert set(kept) <= set(entries)
    assert len(kept) >= least_kept
    assert "the fix log is damaged" in caplog.text


def test_an_entry_with_a_flipped_bit_is_passed_over(caplog):
    good, bad = entry(0), entry(-10, push_km=3)
    atlas = atlas_of([good, bad._replace(detail=bad.detail[:50] + b"x" + bad.detail[51:])])
    assert locate(atlas, 20)["lat"].tolist() == locate(atlas_of([good]), 20)["lat"].tolist()
    assert "damaged" in caplog.text


def test_a_later_release_s_log_is_refused_and_left_alone(path):
    with closing(sqlite3.connect(path)) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="format 2"):
        FixLog(path)


def test_a_log_of_format_1_opens_whole(path):
    """The stored file never changes. It holds `made.entry(0)`, a refusal and a sounding."""
    copy(Path(__file__).with_name("format_1.sqlite"), path)
    atlas = Atlas(FixLog(path))
    rows = atlas.fixes(Fixes())["fixes"]
    assert [(row["radar"], row["time"], row["status"]) for row in rows] == [
        ("north", "2023-11-14T22:13:20Z", "ok"),
        ("north", "2023-11-14T22:14:20Z", "refused"),
    ]
    assert locate(atlas, 0)["lat"] == pytest.approx(
        locate(atlas_of([entry(0)]), 0)["lat"], abs=0.003
    )
    assert (
        locate(atlas, 10 * DAY_S)["error95_km"].mean()
        < locate(atlas, 20 * DAY_S)["error95_km"].mean()
    )


def test_one_array_has_one_key_however_its_numbers_are_written():
    assert (
        site_key(27.0005, -10, -30)
        == site_key(27.000499725, 350, 330)
        != site_key(27.0005, 350, 330.5)
    )


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_selection_from_many_sites_reads_little_more_than_it_gives(
    path, monkeypatch, newest_first
):
    sites = tuple(f"27.0 31.0 {deg}" for deg in range(20))
    drawn = np.random.default_rng(0).choice(sites, 600).tolist()
    entries = [each._replace(site=site) for each, site in zip(many(600), drawn, strict=True)]
    log, read, select = written(path, entries), [], Database.select

    def counted(database, selection):
        read.extend(rows := select(database, selection))
        return rows

    monkeypatch.setattr(Database, "select", counted)
    found = log.select(Selection(sites, limit=20, newest_first=newest_first))
    assert found == sorted(entries, key=lambda e: (e.time_s, e.id), reverse=newest_first)[:20]
    assert len(read) < 120
