import signal
import socket

import pytest
import redis

from coastlock.errors import InputError, QueueUnavailableError, UnfitRedisError
from coastlock.scans.connection import RedisConnection
from coastlock.scans.queue import ScanQueue
from coastlock.settings import Settings
from tests.scans.rig import RedisServer, free_port


def ping(connection):
    with connection.use() as client:
        return client.ping()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("--appendonly", "no"), "appendonly is no"),
        (("--appendfsync", "everysec"), "appendfsync is everysec"),
        (("--maxmemory-policy", "volatile-lru"), "maxmemory-policy is volatile-lru"),
        (("--rename-command", "CONFIG", ""), "appendfsync is hidden"),
    ],
)
def test_a_redis_that_could_lose_scans_is_refused_unless_accepted(options, reason, caplog):
    with RedisServer(*options) as server:
        with pytest.raises(UnfitRedisError, match=f"{reason}.*--accept-lossy-redis"):
            ping(RedisConnection(server.url, 5))
        assert ping(RedisConnection(server.url, 5, accept_lossy=True))
    assert reason in caplog.records[-1].risks


def test_redis_is_checked_again_after_an_outage(redis_server):
    connection = RedisConnection(redis_server.url, 5)
    assert ping(connection)
    redis_server.kill()
    with pytest.raises(QueueUnavailableError, match="not available"):
        ping(connection)
    redis_server.start().client.config_set("appendfsync", "no")
    with pytest.raises(UnfitRedisError):
        ping(connection)


def test_a_call_to_a_hung_redis_has_a_deadline(redis_server):
    redis_server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(QueueUnavailableError, match="Timeout"):
        ping(RedisConnection(redis_server.url, 0.1))


def test_no_message_holds_the_password():
    with RedisServer("--requirepass", "right") as server:
        assert ping(RedisConnection(server.url.replace("//", "//:right@"), 5))
        with pytest.raises(UnfitRedisError, match="password") as wrong:
            ping(RedisConnection(server.url.replace("//", "//:hunter2@"), 5))
    with pytest.raises(InputError, match="percent-encoded") as malformed:
        RedisConnection("redis://:hunter2/x@localhost", 5)
    assert "hunter2" not in f"{wrong.value} {malformed.value}"


@pytest.mark.parametrize(
    "url",
    [
        "redis://:/hunter2@localhost",
        "redis://:1234#hunter2@localhost",
        "rediss://user:?hunter2@localhost",
        "unix://:a/hunter2@/run/socket",
        "redis://:hunter2@localhost?no_such_option=1",
        "rediss://:hunter2@localhost?ssl_cert_reqs=perhaps",
    ],
)
def test_a_url_that_would_be_misread_is_refused_before_any_connection(url):
    with pytest.raises(InputError, match="not valid") as refusal:
        RedisConnection(url, 5)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (
            ("--cluster-enabled", "yes", "--cluster-port", "{port}", "--bind", "127.0.0.1"),
            "cluster",
        ),
        (("--replicaof", "127.0.0.1", "{silent}"), "replica"),
        (("--user", "default", "on", "nopass", "~*", "&*", "+@all", "-info"), "'info'"),
        (("--user", "default", "on", "nopass", "~*", "&*", "+@all", "-@scripting"), "'evalsha'"),
        (("--user", "default", "on", "nopass", "~other:*", "&*", "+@all"), "key"),
    ],
)
def test_a_redis_that_can_never_hold_the_queue_is_not_taken_for_an_outage(options, reason):
    silent = socket.create_server(("127.0.0.1", 0))  # a primary that never answers
    ports = {"port": free_port(), "silent": silent.getsockname()[1]}
    with (
        silent,
        RedisServer(*(word.format(**ports) for word in options)) as server,
        pytest.raises(UnfitRedisError, match=reason),
    ):
        ScanQueue(server.url, Settings()).load()


def test_a_managed_redis_may_hide_its_configuration_and_most_of_its_state(monkeypatch):
    monkeypatch.setattr(redis.Redis, "info", lambda _: {"redis_version": "7.1.0"})
    with RedisServer("--rename-command", "CONFIG", "") as server:
        with pytest.raises(UnfitRedisError, match="appendonly is hidden"):
            ScanQueue(server.url, Settings()).load()
        assert (
            ScanQueue(server.url, Settings(accept_lossy_redis=True)).load().limit_bytes == 2 << 30
        )
