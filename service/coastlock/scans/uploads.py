"""From a request's body to a scan's files, each with the room that its answer may need."""

import math
from collections.abc import Iterator

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from coastlock.dwell import remarks
from coastlock.dwell.limits import MAX_UNPACKED_BYTES, check_limit
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import DwellFile, declared_cells
from coastlock.dwell.types import Dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.errors import InputError, TooLargeError, TooManyDwellsError
from coastlock.registration.modes import MOST_MODES
from coastlock.runtime.admission import Claim
from coastlock.scans.records import Upload
from coastlock.settings import MIB, Settings

# The longest JSON of a label, a confidence and a mode, then of a position and its error for the
# cell and for each of its modes.
_CELL_BYTES = 32 + 42 * (1 + MOST_MODES)
_USUAL_CELL_BYTES = 112  # with one mode
_FIXED_BYTES = 4096
_LONGEST_NAME = 255


def read_uploads(
    body: memoryview,
    content_type: str,
    settings: Settings,
    claim: Claim,
    radar: RadarProfile = NO_PROFILE,
) -> list[Upload]:
    """A file that is not a dwell is queued too, and gets its error in its turn."""
    kind, parameters = parse_options_header(content_type)
    files: list[tuple[str | None, memoryview]] = [(None, body)] if len(body) else []
    if kind.lower().startswith(b"multipart/"):
        files = _Parts(body, settings.max_scan_dwells).split(parameters.get(b"boundary", b""))
    if not files:
        raise InputError("the body is empty; expected one dwell file, or several as multipart")

    uploads: list[Upload] = []
    cells, held_bytes = 0, len(body)
    most_cells = settings.max_body_mib * MIB // _USUAL_CELL_BYTES  # the answer is one body too
    for name, file in files:
        claim.reuse(held_bytes)  # one file's working memory is free before the next is read
        for content, own_cells, dwell in _dwells(file, claim, radar):
            if (cells := cells + own_cells) > most_cells:
                raise TooLargeError(
                    f"the scan has {cells} cells or more; the limit is {most_cells}"
                )
            if len(uploads) == settings.max_scan_dwells:
                raise TooLargeError(
                    f"the scan has more than {len(uploads)} dwells, which is the limit"
                )
            held_bytes += 0 if content is file else len(content)
            check_limit(
                "the scan, unpacked,", held_bytes - len(body), MAX_UNPACKED_BYTES + MIB, "bytes"
            )
            room_bytes = _FIXED_BYTES + _CELL_BYTES * own_cells
            uploads.append(Upload(name, content, room_bytes, dwell if len(files) == 1 else None))
            del dwell
    return uploads


def _dwells(
    file: memoryview, claim: Claim, radar: RadarProfile
) -> Iterator[tuple[bytes | memoryview, int, Dwell | None]]:
    """What to queue for each of a file's dwells, its number of cells, and any lone dwell read.

    Several dwells become a file each, so that a worker reads no more than the one it answers.
    """
    only = None
    try:
        if (cells := declared_cells(file, radar)) is None:
            dwells = DwellFile.read(file.toreadonly(), claim.reserve, radar=radar)
            only = dwells.only() if len(dwells) == 1 else None
            cells = math.prod(only.grid) if only else None
    except TooManyDwellsError:
        raise
    except InputError:
        cells = 0
    if cells is not None:
        yield file, cells, only
        return
    for index in range(len(dwells)):
        try:
            dwell = dwells.dwell(index)
        except InputError as error:
            yield npz_bytes(remarks.of_refusal(error)), 0, None
        else:
            claim.reserve(dwell.values.nbytes)
            yield npz_bytes(dwell_variables(dwell) | remarks.of(dwell)), math.prod(dwell.grid), None


class _Parts:
    """Moves each part's content down within the body itself, so that none is held twice."""

    def __init__(self, body: memoryview, limit: int) -> None:
        self._body, self._limit = body, limit
        self._files: list[tuple[str | None, memoryview]] = []
        self._name: str | None = None
        self._header = bytearray()
        self._start = self._end = 0
        self._closed = False

    def split(self, boundary: bytes) -> list[tuple[str | None, memoryview]]:
        if not boundary:
            raise InputError("the Content-Type is multipart, but names no boundary")
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._add_to_header,
                    "on_header_value": self._add_to_header,
                    "on_header_end": self._end_header,
                    "on_part_data": self._add_content,
                    "on_part_end": self._end_part,
                    "on_end": self._close,
                },
            )
            for at in range(0, len(self._body), MIB):
                parser.write(self._body[at : at + MIB].tobytes())
        except FormParserError as error:
            raise InputError(f"the multipart body is not valid: {error}") from error
        if not self._closed:
            raise InputError("the multipart body ends before its closing boundary")
        return self._files

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _end_header(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            name = parse_options_header(bytes(self._header))[1].get(b"filename")
            self._name = name.decode(errors="replace")[:_LONGEST_NAME] if name else None
        self._header.clear()

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        self._body[self._end : self._end + end - start] = memoryview(data)[start:end]
        self._end += end - start

    def _end_part(self) -> None:
        if len(self._files) == self._limit:
            raise TooLargeError(f"the scan has more than {self._limit} files, which is the limit")
        self._files.append((self._name, self._body[self._start : self._end]))
        self._name, self._start = None, self._end

    def _close(self) -> None:
        self._closed = True
