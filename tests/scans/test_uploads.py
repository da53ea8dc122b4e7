from contextlib import suppress

import httpx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.errors import InputError, TooLargeError
from coastlock.runtime.admission import Claim, MemoryLimit
from coastlock.scans.uploads import read_uploads
from coastlock.settings import MIB, Settings
from tests.scans.rig import dwell_file

SETTINGS = Settings(max_scan_dwells=4)
FORM = "multipart/form-data; boundary=edge"


def read(body, content_type=FORM, limits=SETTINGS):
    return read_uploads(
        memoryview(bytearray(body)), content_type, limits, Claim(MemoryLimit(1 << 30))
    )


def form(*files):
    parts = [("any", file) for file in files]
    return httpx.Request("POST", "/", files=parts, headers={"Content-Type": FORM}).read()


near_boundaries = st.lists(st.sampled_from([b"\r", b"\n", b"-", b"\r\n--edg", b"\0"])).map(b"".join)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(near_boundaries, min_size=1, max_size=4))
def test_parts_come_back_whole_and_in_order(contents):
    files = [(f"é {index}.npz", content) for index, content in enumerate(contents)]
    assert [(each.name, bytes(each.content)) for each in read(form(*files))] == files


def test_a_part_is_whole_wherever_the_parser_pauses():
    noise = np.random.default_rng(0).bytes(MIB)
    for short_by in range(90, 240, 3):
        files = [("a", noise[short_by:] + b"\r\n--edg"), ("b", b"tail")]
        assert [(each.name, bytes(each.content)) for each in read(form(*files))] == files


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 220), st.integers(0, 8), st.binary(max_size=8))
def test_a_damaged_form_raises_only_input_errors(at, cut, inserted):
    body = form(("a", b"one"), ("b", b"two"))
    with suppress(InputError):
        assert read(body[:at] + inserted + body[at + cut :])


@pytest.mark.parametrize(
    ("body", "content_type", "reason"),
    [
        (b"", "", "the body is empty"),
        (b"--edge--\r\n", FORM, "the body is empty"),
        (form(("a", b"one"), ("b", b"two"))[:-12], FORM, "ends before its closing boundary"),
        (b"x", "multipart/form-data", "names no boundary"),
        (form(*[("a", b"x")] * 5), FORM, "more than 4 files"),
    ],
)
def test_a_refusal_names_its_cause(body, content_type, reason):
    with pytest.raises(InputError, match=reason):
        read(body, content_type)


def test_room_grows_with_the_cells_and_is_limited():
    small, large = dwell_file(0, (2, 2)), dwell_file(0, (100, 50))
    rooms = [each.result_room_bytes for each in read(form(("a", small), ("b", large)))]
    assert rooms[1] - rooms[0] >= 4996 * len(",255" + ",-1.2345678901234567e-10" * 3)
    with pytest.raises(TooLargeError, match="10000 cells"):
        read(form(("a", large), ("b", large)), limits=Settings(max_body_mib=1))
