"""A Redis that has been checked before use, and is checked again after every failure."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis

from coastlock.errors import InputError, QueueFullError, QueueUnavailableError, UnfitRedisError

log = logging.getLogger(__name__)

OLDEST_REDIS = 7  # script flags
DURABLE = {
    "maxmemory-policy": "noeviction",
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
}


def loss_risks(config: Mapping[str, str]) -> list[str]:
    """The ways in which a Redis so configured could evict or forget an accepted scan."""
    return [
        f"{name} is {config.get(name, 'hidden')} (expected {expected})"
        for name, expected in DURABLE.items()
        if config.get(name) != expected
    ]


def _client_for(url: str, timeout_s: float) -> redis.Redis:
    """It has not yet connected."""
    try:
        parts = urlsplit(url)
        # A bare `/`, `?` or `#` in a password cuts the address short, and what is left of it
        # names another server: often the one on this host.
        if parts.netloc and "@" in parts.path + parts.query + parts.fragment:
            raise ValueError
        client = redis.Redis.from_url(
            url,
            protocol=2,
            socket_timeout=timeout_s,
            socket_connect_timeout=timeout_s,
            socket_read_size=1 << 20,
            max_connections=1024,
        )
        client.connection_pool.make_connection()  # only this refuses an unknown option
    except (ValueError, TypeError, redis.RedisError):
        # The cause may quote a part of the password.
        raise InputError(
            "the Redis URL is not valid; expected redis://[:PASSWORD@]HOST[:PORT][/DB], "
            "rediss://... or unix:///PATH, with special characters percent-encoded and only "
            "redis-py's options after `?`"
        ) from None
    return client


def _is_passing(error: redis.ResponseError) -> bool:
    """A busy script, a full disk, a failover or an emptied database, as against a lasting ban."""
    passing = "BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS", "NOGROUP", "UNBLOCKED", "READONLY"
    return isinstance(error, redis.ReadOnlyError) or any(word in str(error) for word in passing)


class RedisConnection:
    """Safe to share between threads. No call is retried here, and each has a deadline."""

    def __init__(self, url: str, timeout_s: float, *, accept_lossy: bool = False) -> None:
        self._client = _client_for(url, timeout_s)
        self._accept_lossy = accept_lossy
        self._checked = False
        self.max_memory_bytes = 0  # no limit

    @contextmanager
    def use(self) -> Iterator[Any]:
        """The client, with its failures turned into the queue's."""
        try:
            if not self._checked:
                self._check()
            yield self._client
        except redis.OutOfMemoryError as error:
            raise QueueFullError("the scan queue is full: Redis is at its maxmemory", 2) from error
        except redis.AuthenticationError as error:
            self._checked = False
            raise UnfitRedisError("Redis refused the user name or password in its URL") from error
        except (redis.RedisError, OSError) as error:
            self._checked = False  # what answers next may be another server
            if isinstance(error, redis.ResponseError) and not _is_passing(error):
                raise UnfitRedisError(f"Redis refused a command: {error}") from error
            raise QueueUnavailableError(f"Redis is not available: {error}") from error

    def script(self, source: bytes) -> Any:
        return self._client.register_script(source)

    def close(self) -> None:
        self._client.close()

    def _check(self) -> None:
        info: Any = self._client.info()
        version = str(info.get("redis_version", OLDEST_REDIS))  # managed services leave fields out
        if int(version.split(".")[0]) < OLDEST_REDIS:
            raise UnfitRedisError(f"Redis is version {version}; expected {OLDEST_REDIS}.0 or later")
        if (mode := info.get("redis_mode") or info.get("server_mode")) in ("cluster", "sentinel"):
            raise UnfitRedisError(f"this Redis is in {mode} mode; expected a single server")
        if info.get("role") == "slave":
            raise UnfitRedisError("this Redis is a replica; expected the primary's address")
        if info.get("loading"):
            raise QueueUnavailableError("Redis is still loading its data")
        try:
            config: Any = self._client.config_get(*DURABLE)
        except redis.ResponseError:  # managed services hide CONFIG
            config = {
                "maxmemory-policy": info.get("maxmemory_policy", "hidden"),
                "appendonly": {0: "no", 1: "yes"}.get(info.get("aof_enabled"), "hidden"),
            }
        if risks := "; ".join(loss_risks(config)):
            if not self._accept_lossy:
                raise UnfitRedisError(
                    f"this Redis could lose accepted scans: {risks}. "
                    "Change those settings, or accept the risk with --accept-lossy-redis"
                )
            log.warning("this Redis could lose accepted scans", extra={"risks": risks})
        self.max_memory_bytes = info.get("maxmemory", 0)
        self._checked = True
