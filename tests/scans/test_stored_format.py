"""What a release left in Redis must open in every later one, so these records never change."""

from datetime import UTC, datetime
from hashlib import sha256

from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Outcome, Terms, Upload
from coastlock.settings import Settings

ID, KEY = "ab" * 16, sha256(b"key").hexdigest()
FILES_DIGEST = sha256(sha256(b"first").digest() + sha256(b"second").digest()).hexdigest()

# A scan of two dwells, of which the first has ended.
FORMAT_1 = f"""
HSET coastlock:1:scan:{ID} submitted 1798761600000 started 1798761600005 version 7 left 1
HSET coastlock:1:scan:{ID} files ["a.npz",null] bytes 1200 idempotency {KEY}
HSET coastlock:1:scan:{ID} summary:0 {{"sector":null}} room:1 106
HSET coastlock:1:results:{ID} 0 {{"labels":[[0]]}}
HSET coastlock:1:key:{KEY} id {ID} digest {FILES_DIGEST}
SET coastlock:1:input:{ID}:1 second
XGROUP CREATE coastlock:1:dwells workers 0 MKSTREAM
XADD coastlock:1:dwells 1798761600000-1 scan {ID} index 1 version 7 graph sum bytes 6
ZADD coastlock:1:recent 1798761600000.25 {ID}
SET coastlock:1:held 1200
"""


def test_a_half_done_scan_of_the_first_format_is_read_and_finished(redis_server):
    for command in FORMAT_1.strip().splitlines():
        redis_server.client.execute_command(*command.split())
    queue = ScanQueue(redis_server.url, Settings())

    (scan,) = queue.recent(5)
    assert (scan.id, scan.status, scan.files) == (ID, "running", ["a.npz", None])
    assert scan.submitted_at == datetime(2027, 1, 1, tzinfo=UTC)
    assert scan.summaries == [{"sector": None}, None]
    again = [Upload(None, content, 100) for content in (b"first", b"second")]
    assert queue.submit(again, Terms("8", "other"), "key") == ID

    job = queue.take_new("worker", 1)
    assert (job.terms, queue.content(job)) == (Terms("7", "sum"), b"second")
    assert queue.begin(job, "token") == 1
    queue.finish(job, Outcome(b"[]", {"a": 1}))
    scan = queue.scan(ID)
    assert (scan.status, queue.answers(scan)) == ("done", [b'{"labels":[[0]]}', b"[]"])
    assert queue.load().held_bytes == 1200 - 106 + len('[]{"a":1}')
