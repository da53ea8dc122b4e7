"""From a request's body to a scan's files, each with the room that its answer may need."""

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from coastlock.dwell.read import count_cells
from coastlock.errors import InputError, TooLargeError
from coastlock.runtime.admission import Claim
from coastlock.scans.records import Upload
from coastlock.settings import MIB, Settings

_CELL_BYTES = 112  # the longest JSON of a label, a confidence, a position and its error
_FIXED_BYTES = 4096
_LONGEST_NAME = 255


def read_uploads(
    body: memoryview, content_type: str, settings: Settings, claim: Claim
) -> list[Upload]:
    """A file that is not a dwell is queued too, and gets its error in its turn."""
    kind, parameters = parse_options_header(content_type)
    files: list[tuple[str | None, memoryview]] = [(None, body)] if len(body) else []
    if kind.lower().startswith(b"multipart/"):
        files = _Parts(body, settings.max_scan_dwells).split(parameters.get(b"boundary", b""))
    if not files:
        raise InputError("the body is empty; expected one dwell file, or several as multipart")

    uploads, cells = [], 0
    most_cells = settings.max_body_mib * MIB // _CELL_BYTES  # the answer is one body too
    for name, content in files:
        claim.reuse(len(body))  # one file's working memory is free before the next is read
        try:
            own_cells = count_cells(content.toreadonly(), claim.reserve)
        except InputError:
            own_cells = 0
        if (cells := cells + own_cells) > most_cells:
            raise TooLargeError(f"the scan has {cells} cells or more; the limit is {most_cells}")
        uploads.append(Upload(name, content, _FIXED_BYTES + _CELL_BYTES * own_cells))
    return uploads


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
