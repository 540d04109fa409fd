"""The web page: static files, under a policy that lets nothing else load or run."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {path.name: path.read_bytes() for path in _FOLDER.iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
}
router = APIRouter(include_in_schema=False)


@router.get("/page/{name}")
async def page_file(name: str) -> Response:
    """One of the files that were read at the start; no path is ever built from the name."""
    if name not in _FILES:
        raise HTTPException(404, "Not Found")
    return Response(_FILES[name], headers=_HEADERS, media_type=_TYPES[Path(name).suffix])


@router.api_route("/", methods=["GET", "HEAD"])
async def home() -> Response:
    """The page itself."""
    return await page_file("index.html")
