"""A client for a running service."""

import io
import os
import random
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import quote

import httpx
import numpy as np
import orjson

from coastlock.dwell.validate import dwell_from_variables
from coastlock.dwell.write import dwell_variables, hdf5_bytes, npz_bytes
from coastlock.errors import CoastlockError, InputError, SeveralDwellsError
from coastlock.results.schema import Answer, Scan, with_arrays

if TYPE_CHECKING:  # the atlas brings the whole pipeline, so only the calls that use it import it
    from coastlock.atlas.atlas import Located
    from coastlock.atlas.questions import Soundings
    from coastlock.atlas.rows import Row

Source = Mapping[str, Any] | str | PathLike[str] | bytes

_WORTH_RETRYING = (408, 429, 502, 503, 504)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 30.0
_LONGEST_POLL_S = 30.0


class ServiceError(CoastlockError):
    """The service refused a request, or, with no `status`, could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """A dwell is its variables by name, or a file's path or bytes.

    Requests are retried when the service is busy or out of reach. That is always safe: a dwell
    or sounding that comes twice counts once, and a scan carries an idempotency key.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout_s: float = 120,
        retries: int = 5,
    ) -> None:
        """The key is `COASTLOCK_API_KEY` unless one is given."""
        key = (os.environ.get("COASTLOCK_API_KEY", "") if api_key is None else api_key).strip()
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise InputError(f"the service's URL is not valid: {error}") from error
        self._retries, self._timeout_s = retries, timeout_s
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
            timeout=timeout_s,
            # A dwell meant for this machine must not travel through a proxy.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def classify(self, dwell: Source, *, radar: str | None = None) -> Answer:
        """`radar` names one of the service's profiles, to read the dwell with."""
        return self._answer("/v1/classify", dwell, radar)

    def register(self, dwell: Source, *, radar: str | None = None) -> Answer:
        """A refused fix is an answer too: look at `["registration"]["status"]`."""
        return self._answer("/v1/register", dwell, radar)

    def submit(
        self, *dwells: Source, idempotency_key: str | None = None, radar: str | None = None
    ) -> str:
        """Queue a scan and give its id. Your own key makes it safe to repeat after a restart."""
        files = [
            ("files", (_name(d, n), io.BytesIO(_file(d, radar)))) for n, d in enumerate(dwells)
        ]
        headers = {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        scan = self._request(
            "POST", "/v1/scans", files=files, headers=headers, params=_query(radar)
        )
        return str(scan["id"])

    def scan(self, scan_id: str, wait_s: float = 0) -> Scan:
        """The scan as it stands, after waiting up to `wait_s` for its end."""
        path = f"/v1/scans/{quote(scan_id, safe='')}"
        scan = self._request("GET", path, params={"wait": wait_s}, timeout=self._timeout_s + wait_s)
        scan["results"] = [result and with_arrays(result) for result in scan["results"]]
        return cast(Scan, scan)

    def cancel(self, scan_id: str) -> None:
        """End the scan's dwells that have no result yet."""
        self._request("DELETE", f"/v1/scans/{quote(scan_id, safe='')}")

    def wait(self, scan_id: str, timeout_s: float = 600) -> Scan:
        """The scan once it is `done` or `failed`; TimeoutError if it is not by then."""
        deadline = time.monotonic() + timeout_s
        while True:
            left_s = max(0, deadline - time.monotonic())
            scan = self.scan(scan_id, round(min(left_s, _LONGEST_POLL_S), 3))
            if scan["status"] in ("done", "failed"):
                return scan
            if time.monotonic() >= deadline:
                reason = next((f": {why}" for why in scan.get("waiting", ()) if why), "")
                raise TimeoutError(
                    f"scan {scan_id} is still {scan['status']} after {timeout_s:g} s{reason}"
                )

    def locate(self, **question: Any) -> "Located":
        """The keywords are the fields of `POST /v1/locate`. Arrays hold NaN where no ray goes."""
        from coastlock.atlas.atlas import Located
        from coastlock.atlas.questions import plain
        from coastlock.results.formats import json_bytes

        answer = self._request("POST", "/v1/locate", json_bytes(plain(question)))
        return cast(Located, with_arrays(answer, Located))

    def table(self, **question: Any) -> bytes:
        """The registration table's file. The keywords are the parameters of `GET /v1/table`."""
        from coastlock.atlas.questions import plain

        return self._send("GET", "/v1/table", params=plain(question)).content

    def fixes(self, **filters: Any) -> Iterator["Row"]:
        """Every row that passes the filters of `GET /v1/fixes`, fetched a page at a time."""
        from coastlock.atlas.questions import plain
        from coastlock.atlas.rows import every_row

        return every_row(
            lambda page: self._request("GET", "/v1/fixes", params=plain(page)), filters
        )

    def radars(self) -> list[dict[str, Any]]:
        """Each radar, with its sectors and its steady errors."""
        return list(self._request("GET", "/v1/radars")["radars"])

    def add_soundings(self, soundings: "Soundings") -> dict[str, int]:
        """One sounding's values, a list of those, or a JSON or GIRO file's path or bytes."""
        from coastlock.atlas.questions import soundings_bytes

        return self._request("POST", "/v1/soundings", soundings_bytes(soundings))

    def _answer(self, path: str, dwell: Source, radar: str | None) -> Answer:
        answer = self._request("POST", path, _file(dwell, radar), params=_query(radar))
        return cast(Answer, with_arrays(answer))

    def _request(
        self, method: str, path: str, body: bytes | None = None, **options: Any
    ) -> dict[str, Any]:
        return cast(dict[str, Any], orjson.loads(self._send(method, path, body, **options).content))

    def _send(
        self, method: str, path: str, body: bytes | None = None, **options: Any
    ) -> httpx.Response:
        attempt = 0
        while True:
            pause_s = _FIRST_PAUSE_S * 2**attempt
            # As a file, it is sent in pieces. In one piece, the time grows with its size squared.
            content = None if body is None else io.BytesIO(body)
            try:
                response = self._http.request(method, path, content=content, **options)
            except httpx.TransportError as error:
                place = self._http.base_url.netloc.decode()
                failure = ServiceError(f"no answer from {place}: {error}")
            else:
                if response.is_success:
                    return response
                failure = _refusal(response)
                with suppress(KeyError, ValueError):
                    pause_s = max(pause_s, float(response.headers["Retry-After"]))
            if attempt >= self._retries or failure.status not in (None, *_WORTH_RETRYING):
                raise failure
            # Clients that were turned away together should not come back together.
            time.sleep(min(pause_s, _LONGEST_PAUSE_S) * random.uniform(1, 1.5))
            attempt += 1


def _query(radar: str | None) -> dict[str, str]:
    return {"radar": radar} if radar else {}


def _file(dwell: Source, radar: str | None) -> bytes:
    if isinstance(dwell, Mapping):
        if all(type(v) is np.ndarray or np.isscalar(v) for v in dwell.values()):
            return npz_bytes(dwell)
        # An .npz would lose a mask or named dimensions, so those are resolved here.
        with suppress(SeveralDwellsError):
            if not radar:
                return npz_bytes(dwell_variables(dwell_from_variables(dwell)))
        return hdf5_bytes(dwell)  # only the service can resolve these
    return dwell if isinstance(dwell, bytes) else Path(dwell).read_bytes()


def _name(dwell: Source, number: int) -> str:
    return f"dwell-{number}" if isinstance(dwell, Mapping | bytes) else Path(dwell).name


def _refusal(response: httpx.Response) -> ServiceError:
    message = response.reason_phrase  # all that a proxy's own error page offers
    with suppress(ValueError, KeyError, TypeError):
        message = response.json()["error"]
    return ServiceError(message, response.status_code)
