"""The web page: static files, under a policy that lets nothing else load or run."""

from pathlib import Path

import xxhash
from fastapi import APIRouter, HTTPException, Response

_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.name: path.read_bytes() for path in sorted(_FOLDER.iterdir()) if path.suffix in _TYPES
}
# Part of each file's address, so that a browser can keep the files and never mixes two releases.
_VERSION = xxhash.xxh64_hexdigest(b"".join(_FILES.values()))
_HOME = _FILES.pop("index.html").replace(b'="page/', f'="page/{_VERSION}/'.encode())
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}
router = APIRouter(include_in_schema=False)


@router.get("/page/{version}/{name}")
async def page_file(version: str, name: str) -> Response:
    """One of the files that were read at the start; no path is ever built from the name."""
    if version != _VERSION or name not in _FILES:
        raise HTTPException(404, "Not Found")
    headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_FILES[name], headers=headers, media_type=_TYPES[Path(name).suffix])


@router.api_route("/", methods=["GET", "HEAD"])
async def home() -> Response:
    """The page itself."""
    headers = _HEADERS | {"Cache-Control": "no-cache"}
    return Response(_HOME, headers=headers, media_type=_TYPES[".html"])
