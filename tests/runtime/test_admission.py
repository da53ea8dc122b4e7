import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.errors import BusyError
from coastlock.runtime.admission import Claim, MemoryLimit

MIB = 1 << 20


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.none() | st.integers(1, 60))))
def test_each_half_is_within_its_limit_or_held_by_one_request(steps):
    limit = MemoryLimit(200 * MIB)
    claims = [Claim(limit) for _ in range(5)]
    for index, more_mib in steps:
        if more_mib is None:
            claims[index].release()
            claims[index] = Claim(limit)
            continue
        wanted = claims[index].bytes + more_mib * MIB
        peers = sum(
            claim.bytes
            for claim in claims
            if claim is not claims[index] and claim.is_large == (wanted > 32 * MIB)
        )
        if peers and peers + wanted > 100 * MIB:
            with pytest.raises(BusyError):
                claims[index].reserve(more_mib * MIB)
        else:
            claims[index].reserve(more_mib * MIB)
            assert claims[index].bytes == wanted


def test_work_that_outlives_its_request_cannot_leak_a_claim():
    claim = Claim(MemoryLimit(MIB))
    claim.release()
    with pytest.raises(BusyError):
        claim.reserve(1)


def test_large_queued_dwells_leave_room_for_uploads():
    limit = MemoryLimit(512 * MIB)
    with Claim(limit, queued=True) as first:
        first.reserve(40 * MIB)
        with pytest.raises(BusyError):
            Claim(limit, queued=True).reserve(40 * MIB)
        Claim(limit).reserve(200 * MIB)
    Claim(limit, queued=True).reserve(40 * MIB)


def test_memory_that_is_reused_is_claimed_once():
    claim = Claim(MemoryLimit(MIB))
    claim.reserve(100)
    claim.reuse(30)
    claim.reserve(50)
    assert claim.bytes == 100
    claim.reserve(50)
    assert claim.bytes == 130
