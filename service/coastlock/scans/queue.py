"""Scans in Redis. `queue.lua` lists the keys, and makes every change to them."""

import hashlib
import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import orjson

from coastlock.dwell.limits import Reserve
from coastlock.errors import (
    KeyReusedError,
    ModelError,
    NoSuchScanError,
    QueueFullError,
    TooLargeError,
)
from coastlock.results.formats import json_bytes
from coastlock.scans.connection import RedisConnection
from coastlock.scans.records import Finished, Job, Load, Outcome, Scan, Terms, Upload
from coastlock.scans.spool import SPOOLED_BYTES, Spool
from coastlock.settings import MIB, Settings

PREFIX = "coastlock:1:"  # the number is the format of all that is stored
_DWELLS, _GROUP = f"{PREFIX}dwells", "workers"
_SCAN_ID = re.compile(r"[0-9a-f]{32}")
_RECORD_BYTES = 1024  # a scan's keys and bookkeeping
_PARSED_FIELD_BYTES = 2048  # of a scan's record, on average, once read and rendered
_PIECE_BYTES = 4 * MIB
# The log's stream keeps so many entries for a new service; and for one that is away, all that it
# has not read, for up to so many milliseconds and entries.
_LOG_BOUNDS = 1000, 86_400_000, 50_000


class ScanQueue:
    """Any call may raise `QueueUnavailableError`.

    The owner of a private Redis gives `require_disk`, and only the owner writes to the spool.
    """

    def __init__(
        self, url: str, settings: Settings, require_disk: Callable[[int, int], None] | None = None
    ) -> None:
        self._redis = RedisConnection(
            url, settings.redis_timeout_s, accept_lossy=settings.accept_lossy_redis
        )
        self._script = self._redis.script(Path(__file__).with_suffix(".lua").read_bytes())
        self._settings, self._require_disk, self._spool = settings, require_disk, Spool.beside(url)
        self._lease_ms = math.ceil(settings.lease_s * 1e3)
        self._ttl_ms = math.ceil(settings.result_ttl_s * 1e3)

    def close(self) -> None:
        self._redis.close()

    @property
    def limit_bytes(self) -> int:
        """At most half of Redis's own limit, which also covers its buffers and spare pages."""
        limit = self._settings.queue_mib * MIB
        return min(limit, self._redis.max_memory_bytes // 2 or limit)

    def submit(
        self,
        uploads: Sequence[Upload],
        terms: Terms,
        idempotency_key: str | None = None,
        packed_mask: bytes | None = None,
        scan_id: str | None = None,
    ) -> str:
        """Store a scan and return its id, or the id that the same key and files got before.

        `packed_mask` is the user's own land mask, which `terms` names.
        """
        scan_id, stored_terms = scan_id or uuid4().hex, orjson.dumps(terms)
        files = orjson.dumps([upload.name for upload in uploads])
        sizes = [len(upload.content) for upload in uploads]
        rooms = [len(each.content) + each.result_room_bytes + len(stored_terms) for each in uploads]
        size = _RECORD_BYTES + len(files) + sum(rooms)
        identity = _identity(idempotency_key, uploads, terms) if idempotency_key else ("", "")
        mask = terms.land_mask if packed_mask else ""
        with self._redis.use() as client:
            request = (*identity, size, self.limit_bytes, mask)
            # Asking first keeps a scan that would be refused out of Redis's memory and log.
            verdict, detail, *has_mask = self._run(client, "admit", *request)
        if verdict == b"admitted":
            spooled = self._put_aside(scan_id, uploads, size, held_bytes=detail)
            with self._redis.use() as client:
                transaction = client.pipeline()
                if packed_mask and not any(has_mask):
                    transaction.set(f"{PREFIX}mask:{mask}", packed_mask, ex=60, nx=True)
                for index, upload in enumerate(uploads):
                    content = b"" if index in spooled else upload.content
                    transaction.set(_input(scan_id, index), content, ex=60)
                model = terms.model_version, terms.graph_checksum
                record = scan_id, *model, stored_terms, self._ttl_ms, files, orjson.dumps(sizes)
                self._run(transaction, "submit", *request, *record, *rooms)
                verdict, detail, *_ = transaction.execute()[-1]
            if verdict != b"admitted":
                self._remove_files(scan_id, spooled)
        if verdict == b"reused":
            raise KeyReusedError(
                "this Idempotency-Key was already used for other files, or another radar"
            )
        if verdict == b"full":
            raise self._refusal(size, free_in_ms=detail)
        return scan_id if verdict == b"admitted" else str(detail.decode())

    def scan(self, scan_id: str) -> Scan:
        with self._redis.use() as client:
            stored = _SCAN_ID.fullmatch(scan_id) and client.hgetall(f"{PREFIX}scan:{scan_id}")
        if not stored:
            raise self._missing()
        return Scan.from_hash(scan_id, stored)

    def answers(self, scan: Scan) -> list[bytes | None]:
        """The JSON of each dwell that had ended when the scan was read."""
        ended = [index for index, summary in enumerate(scan.summaries) if summary]
        with self._redis.use() as client:
            found = client.hmget(f"{PREFIX}results:{scan.id}", ended) if ended else []
        if not all(found):
            raise self._missing()
        answers = dict(zip(ended, found, strict=True))
        return [answers.get(index) for index in range(len(scan.summaries))]

    def cancel(self, scan_id: str) -> None:
        """End the dwells that have no result yet. The scan may then be sent again."""
        error = Outcome.failure("the scan was cancelled").answer
        scan = self.scan(scan_id)
        self._call("cancel", scan.id, error, self._ttl_ms)
        self._remove_files(scan.id, range(len(scan.files)))

    def recent(
        self, count: int, reserve: Reserve = lambda _: None, *, troubled: bool = False
    ) -> list[Scan]:
        """Newest first. `reserve` is told of the memory that they will take."""
        index = PREFIX + ("troubled" if troubled else "recent")
        with self._redis.use() as client:
            ids = [found.decode() for found in client.zrevrange(index, 0, count - 1)]
            batch = client.pipeline(transaction=False)
            for scan_id in ids:
                batch.hlen(f"{PREFIX}scan:{scan_id}")
            reserve(_PARSED_FIELD_BYTES * sum(batch.execute()))
            for scan_id in ids:
                batch.hgetall(f"{PREFIX}scan:{scan_id}")
            found = zip(ids, batch.execute(), strict=True)
        return [Scan.from_hash(scan_id, stored) for scan_id, stored in found if stored]

    def finished_since(self, cursor: str, wait_s: float) -> list[Finished]:
        """Of the last 1,000 or so dwells to end, those after `cursor`; "0" is before them all."""
        with self._redis.use() as client:
            streams = client.xread({f"{PREFIX}finished": cursor}, block=self._block_ms(wait_s))
        return [
            Finished(entry.decode(), of[b"scan"].decode(), int(of[b"index"]), int(of[b"left"]))
            for _, entries in streams
            for entry, of in entries
        ]

    def load(self) -> Load:
        waiting, running, blocked, age_ms, held, workers, troubled = self._call("load")
        return Load(
            waiting, running, blocked, age_ms / 1e3, held, self.limit_bytes, workers, troubled
        )

    def take_new(self, worker: str, wait_s: float) -> Job | None:
        with self._redis.use() as client:
            streams = client.xreadgroup(
                _GROUP, worker, {_DWELLS: ">"}, count=1, block=self._block_ms(wait_s)
            )
        return _job(*streams[0][1][0], deaths=0) if streams else None

    def take_over(self, worker: str, lacking: Iterable[str] = ()) -> Job | None:
        """A dwell whose lease has run out, or a deferred one for a graph not among `lacking`."""
        claimed = self._call("take_over", worker, self._lease_ms, *lacking)
        if not claimed:
            return None
        (entry, pairs), deaths = claimed
        return _job(entry, dict(zip(pairs[::2], pairs[1::2], strict=True)), deaths=deaths)

    def begin(self, job: Job, token: str) -> int:
        """Count an attempt, once for each token. Returns its number; 0 if the dwell has ended."""
        return int(self._call("begin", job.entry, job.scan_id, job.index, token))

    def content(self, job: Job) -> bytearray | None:
        """The uploaded file, or None if it is gone. In one piece, it would be held three times."""
        name, content = _input(job.scan_id, job.index), bytearray()
        with self._redis.use() as client:
            while True:
                batch = client.pipeline(transaction=False)
                batch.getrange(name, len(content), len(content) + _PIECE_BYTES - 1).exists(name)
                piece, exists = batch.execute()
                content += piece
                if len(piece) < _PIECE_BYTES:
                    break
        if not exists or content or not job.file_bytes:
            return content if exists else None
        if self._spool is None:
            raise OSError("its file lies beside the private Redis; reach that by its socket")
        return self._spool.read(job.scan_id, job.index, job.file_bytes)

    def land_mask(self, name: str) -> bytes:
        """The packed mask that a scan was submitted under."""
        with self._redis.use() as client:
            if packed := client.get(f"{PREFIX}mask:{name}"):
                return bytes(packed)
        raise ModelError("Redis has lost the scan's land mask; any new scan under it restores it")

    def finish(self, job: Job, outcome: Outcome, token: str | None = None) -> float | None:
        """Store, acknowledge and delete the input. Returns the scan's age, if this was first."""
        dwell = job.entry, job.scan_id, job.index
        stored = json_bytes(outcome.summary), outcome.answer, int(outcome.unanswered)
        token = token or uuid4().hex
        age_ms = self._call("finish", *dwell, *stored, self._ttl_ms, token, outcome.log_entry)
        self._remove_files(job.scan_id, [job.index])
        return None if age_ms < 0 else age_ms / 1e3

    def defer(self, job: Job, reason: str, pause_s: float = 0, token: str = "") -> None:
        """Leave a dwell for any worker to try after a pause. Its scan shows the reason."""
        dwell = job.entry, job.scan_id, job.index, job.terms.graph_checksum
        shown = reason[:500].encode(errors="replace")
        self._call("defer", *dwell, shown, math.ceil(pause_s * 1e3), token)

    def heartbeat(self, worker: str, jobs: Sequence[Job]) -> None:
        self._call("heartbeat", worker, self._lease_ms, *(job.entry for job in jobs))

    def log_entries(self, cursor: str, count: int, wait_s: float = 0) -> list[tuple[str, bytes]]:
        """The fix log's entries after `cursor`, each with its own; "0" is before them all."""
        with self._redis.use() as client:
            streams = client.xread({f"{PREFIX}log": cursor}, count, self._block_ms(wait_s) or None)
        return [(at.decode(), of.get(b"entry", b"")) for _, found in streams for at, of in found]

    def append_to_log(self, entries: Sequence[bytes]) -> None:
        if not self._call("append_to_log", *entries):
            raise QueueFullError("no service has stored the fixes that Redis holds")

    def log_stored(self, reader: str, cursor: str, salt: str) -> tuple[str, bool]:
        """Say how far a service has the entries on its disk, and offer its salt.

        Gives the salt that all services share, and whether this one has missed entries.
        """
        shared, has_missed = self._call("log_stored", reader, cursor, salt, *_LOG_BOUNDS)
        return shared.decode(), bool(has_missed)

    def sweep_spool(self) -> None:
        """Delete the files that no dwell needs. A young one's scan may be on its way to Redis."""
        old = self._spool.older_than(60 + 4 * self._settings.redis_timeout_s) if self._spool else []
        with self._redis.use() as client:
            batch = client.pipeline(transaction=False)
            for dwell in old:
                batch.exists(_input(*dwell))
            for (scan_id, index), is_needed in zip(old, batch.execute(), strict=True):
                if not is_needed:
                    self._remove_files(scan_id, [index])

    def _put_aside(
        self, scan_id: str, uploads: Sequence[Upload], size: int, held_bytes: int
    ) -> Collection[int]:
        """Write the large files to the spool, if there is one, and say which they were."""
        if not (self._require_disk and self._spool):
            return ()
        self._require_disk(size, held_bytes)
        large = {n: up.content for n, up in enumerate(uploads) if len(up.content) >= SPOOLED_BYTES}
        if large:
            self._spool.write(scan_id, large)
        return large.keys()

    def _remove_files(self, scan_id: str, indices: Iterable[int]) -> None:
        if self._spool:
            self._spool.remove(scan_id, indices)

    def _call(self, operation: str, *arguments: object) -> Any:
        with self._redis.use() as client:
            return self._run(client, operation, *arguments)

    def _run(self, client: Any, operation: str, *arguments: object) -> Any:
        return self._script(args=(PREFIX, operation, *arguments), client=client)

    def _block_ms(self, wait_s: float) -> int:
        """Well inside the call's deadline."""
        return math.ceil(min(wait_s, self._settings.redis_timeout_s / 2) * 1e3)

    def _missing(self) -> NoSuchScanError:
        kept_s = self._settings.result_ttl_s
        return NoSuchScanError(f"there is no such scan; a finished one is kept for {kept_s:g} s")

    def _refusal(self, size: int, free_in_ms: int) -> TooLargeError | QueueFullError:
        limit = f"{self.limit_bytes / MIB:.0f} MiB"
        if size > self.limit_bytes:
            return TooLargeError(
                f"the scan and its results need {size / MIB:.1f} MiB; the queue holds {limit}"
            )
        return QueueFullError(
            f"the scan queue is full: its dwells and results may take {limit}",
            retry_after_s=max(1, math.ceil(free_in_ms / 1e3)),
        )


def _input(scan_id: str, index: int) -> str:
    return f"{PREFIX}input:{scan_id}:{index}"


def _identity(key: str, uploads: Sequence[Upload], terms: Terms) -> tuple[str, str]:
    """Digests of the key and of the files' contents and profile, whatever their wrapping."""
    contents = b"".join(hashlib.sha256(upload.content).digest() for upload in uploads)
    contents += terms.radar.encode()
    return hashlib.sha256(key.encode()).hexdigest(), hashlib.sha256(contents).hexdigest()


def _job(entry: bytes, fields: dict[bytes, bytes], *, deaths: int) -> Job:
    scan_id, version, graph = (fields[name].decode() for name in (b"scan", b"version", b"graph"))
    stored = orjson.loads(fields.get(b"terms", b"{}"))
    terms = Terms(**{"model_version": version, "graph_checksum": graph} | stored)
    return Job(entry.decode(), scan_id, int(fields[b"index"]), terms, int(fields[b"bytes"]), deaths)
