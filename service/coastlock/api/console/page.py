"""The console's own files."""

from pathlib import Path

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

STATIC = Path(__file__).with_name("static")

# Named here, since the system's table of types is wrong for scripts on some machines.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_ASSETS = {file.name: file for file in STATIC.iterdir() if file.suffix in _TYPES}

# The last two make the browser itself refuse to read any text as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}


def page(*, needs_key: bool) -> Response:
    html = (STATIC / "index.html").read_text(encoding="utf-8")
    if needs_key:
        html = html.replace("<body>", "<body data-needs-key>")
    return HTMLResponse(html, headers=_HEADERS)


def asset(name: str) -> Response:
    if (file := _ASSETS.get(name)) is None:
        raise HTTPException(404, "the console has no such file")
    return FileResponse(file, media_type=_TYPES[file.suffix], headers=_HEADERS)
