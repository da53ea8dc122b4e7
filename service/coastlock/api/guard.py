"""Who may make a request. It is decided from the head alone, before any of the body is read."""

import re
from hmac import compare_digest
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope

from coastlock.api.errors import error_response

_OPEN_PATHS = re.compile(r"/|/metrics|/v2/health/\w+|/openapi\.json|/docs|/docs/.*|/static/.+")
_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_open(path: str) -> bool:
    """Probes, metrics and pages. Everything else is taken to hold data."""
    return _OPEN_PATHS.fullmatch(path) is not None


def changes_models(method: str, path: str) -> bool:
    return path.startswith("/v1/models/") and method not in ("GET", "HEAD")


class Guard:
    def __init__(self, api_key: SecretStr | None, admin_key: SecretStr) -> None:
        self._api_key = api_key
        self._admin_key = admin_key

    def refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if self._api_key is None and (reason := _foreign(headers)):
            return error_response(403, f"{reason}; set COASTLOCK_API_KEY to serve other sites")
        if changes_models(scope["method"], scope["path"]):
            return _demand(headers, "admin", self._admin_key)
        if self._api_key is not None and not is_open(scope["path"]):
            return _demand(headers, "API", self._api_key, self._admin_key)
        return None

    def is_admin(self, headers: Headers) -> bool:
        """Whether a request carries the admin key."""
        return _demand(headers, "admin", self._admin_key) is None


def _foreign(headers: Headers) -> str | None:
    """With no key, this is what keeps a web page in the operator's browser from the service."""
    host = headers.get("host", "localhost")
    parts = _HOST.fullmatch(host)
    if parts is None or not is_loopback(parts["v6"] or parts["name"]):
        return f"`Host` is {host!r:.80}; expected localhost or a loopback address"
    origin = headers.get("origin")
    if origin not in (None, f"http://{host}", f"https://{host}"):
        return f"`Origin` is {origin!r:.80}; expected none or http://{host}"
    return None


def _demand(headers: Headers, kind: str, *keys: SecretStr) -> Response | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    sent = token.strip().encode("latin-1")  # the bytes as they came
    matches = (compare_digest(sent, key.get_secret_value().encode()) for key in keys)
    if scheme.lower() == "bearer" and any(matches):
        return None
    found = "the key is wrong" if sent else "no key was sent"
    message = f"{found}; expected the {kind} key as `Authorization: Bearer KEY`"
    return error_response(401, message, {"WWW-Authenticate": "Bearer"})
