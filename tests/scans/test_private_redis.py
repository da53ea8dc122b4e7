import shutil
import stat
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
import redis

from coastlock.errors import QueueUnavailableError
from coastlock.scans import private_redis
from coastlock.scans.connection import loss_risks
from coastlock.scans.private_redis import PrivateRedis, find_server
from tests.scans.conftest import INSTALLED
from tests.servers import wait_until


def client_of(private):
    return redis.Redis.from_url(private.url, decode_responses=True)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("name", ["plain", "a b%20#?'$x", "long" * 40])
def test_it_answers_at_once_is_private_and_keeps_its_data(tmp_path, name):
    with PrivateRedis(tmp_path / name) as private:
        client = client_of(private)
        client.set("kept", "yes")
        assert loss_risks(client.config_get("*")) == []
        server = psutil.Process(client.info()["process_id"])
        assert server.net_connections("inet") == []
        assert stat.S_IMODE((tmp_path / name / "redis.sock").stat().st_mode) == 0o600
        family = [server, *server.children()]
    wait_until(lambda: all(map(has_ended, family)))
    with PrivateRedis(tmp_path / name) as private:
        assert client_of(private).get("kept") == "yes"


def test_it_is_started_again_when_killed(tmp_path):
    with PrivateRedis(tmp_path) as private:
        client = client_of(private)
        client.set("kept", "yes")
        server = psutil.Process(client.info()["process_id"])
        server.kill()
        wait_until(lambda: has_ended(server))

        def kept():
            with suppress(redis.ConnectionError):
                return client.get("kept")

        assert wait_until(kept) == "yes"


def test_it_dies_with_an_owner_that_is_killed(tmp_path):
    owner = (
        "import pathlib, sys; from coastlock.scans.private_redis import PrivateRedis\n"
        "with PrivateRedis(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", owner, tmp_path], **pipes) as process:
        process.stdout.readline()
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert len(family) == 2
    wait_until(lambda: all(map(has_ended, family)))


def test_input_is_refused_while_the_disk_still_has_room_for_results(tmp_path):
    with PrivateRedis(tmp_path) as private:
        client = client_of(private)
        client.set("gone", "x" * (2 << 20))
        client.delete("gone")
        private.require_disk(1000, 0)
        with pytest.raises(QueueUnavailableError, match=r"disk .* is full"):
            private.require_disk(shutil.disk_usage(tmp_path).total, 0)
        wait_until(lambda: client.info()["aof_current_size"] < 1 << 20)


def test_with_no_program_the_error_says_how_to_install_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(QueueUnavailableError, match="apt install redis-server"):
        PrivateRedis(tmp_path)


@pytest.mark.parametrize("program", INSTALLED or ["redis-server"])
@pytest.mark.parametrize("tail", [bytes(4096), b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSE" + bytes(99)])
def test_a_log_with_a_damaged_end_is_recovered_and_a_copy_kept(
    tmp_path, caplog, monkeypatch, tail, program
):
    monkeypatch.setattr(private_redis, "find_server", lambda: shutil.which(program))
    with PrivateRedis(tmp_path) as private:
        client_of(private).set("kept", "yes")
    (writes,) = (tmp_path / "appendonlydir").glob("*.incr.aof")
    writes.write_bytes(damaged := writes.read_bytes() + tail)
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs" / "file").write_text("of a scan that was cut")
    with PrivateRedis(tmp_path) as private:
        assert client_of(private).get("kept") == "yes"
    if b"MULTI" not in tail:  # Redis itself drops a transaction that was cut short
        (record,) = caplog.records
        assert (record.bytes_cut, (record.copy / writes.name).read_bytes()) == (4096, damaged)
        assert (record.copy / "inputs" / "file").read_text() == "of a scan that was cut"


def test_damage_before_the_newest_file_of_the_log_cuts_nothing(tmp_path):
    with PrivateRedis(tmp_path) as private:
        client_of(private).set("kept", "yes")
    (older,) = (logs := tmp_path / "appendonlydir").glob("*.incr.aof")
    (logs / "appendonly.aof.2.incr.aof").write_bytes(older.read_bytes())  # as in mid-compaction
    with (logs / "appendonly.aof.manifest").open("a") as manifest:
        manifest.write("file appendonly.aof.2.incr.aof seq 2 type i\n")
    older.write_bytes(damaged := older.read_bytes() + bytes(4096))
    with PrivateRedis(tmp_path) as private:
        assert "beyond repair" in private.trouble
    assert older.read_bytes() == damaged


def test_it_is_given_a_locale_that_every_machine_has(tmp_path, monkeypatch):
    for name in ("LANG", "LC_COLLATE", "LC_ALL"):
        monkeypatch.setenv(name, "xx_XX.UTF-8")
    # From 7.2, Redis ends unless it can set the locale; this does the same for an older one.
    strict = tmp_path / "redis-server"
    check = "import locale; locale.setlocale(locale.LC_COLLATE, '')"
    strict.write_text(f'#!/bin/sh\n{sys.executable} -c "{check}" && exec {find_server()} "$@"\n')
    strict.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with PrivateRedis(tmp_path / "data") as private:
        assert client_of(private).ping()
