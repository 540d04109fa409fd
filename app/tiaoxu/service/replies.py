"""Large replies are made and sent in pieces, since one long call would hold the event loop up."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from tiaoxu.explain.schema import Explanation
from tiaoxu.translation import Piece, details_of, text_of

_CHUNK_BYTES = 256 * 1024
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _chunks(parts: Iterable[bytes | memoryview]) -> Iterator[bytes | memoryview]:
    """Small parts are joined, and large ones cut without being copied."""
    chunk = bytearray()
    for part in parts:
        if len(chunk) + len(part) > _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
        if len(part) <= _CHUNK_BYTES:
            chunk += part
            continue
        for start in range(0, len(part), _CHUNK_BYTES):
            yield memoryview(part)[start : start + _CHUNK_BYTES]
    yield bytes(chunk)


def _reply(parts: Sequence[bytes | memoryview]) -> Response:
    size = sum(map(len, parts))
    if size <= _CHUNK_BYTES:
        return Response(b"".join(parts), media_type="application/json")

    async def in_turn() -> AsyncIterator[bytes | memoryview]:
        for chunk in _chunks(parts):
            yield chunk
            await asyncio.sleep(0)

    headers = {"Content-Length": str(size)}
    return StreamingResponse(in_turn(), headers=headers, media_type="application/json")


def json_reply(content: object) -> Response:
    """Of any size."""
    return _reply(list(_chunks(part.encode() for part in _ENCODER.iterencode(content))))


def explanation_reply(texts: list[list[Piece[bytes]]], signature: str) -> Response:
    """The workers have written each sentence's JSON, so it only goes into the empty list."""
    (pieces,) = texts
    outline = Explanation(translatedText=text_of(pieces), signature=signature, sentences=[])
    before, _, after = json.dumps(outline, ensure_ascii=False).encode().rpartition(b"[]")
    sentences = [part for each in details_of(pieces) for part in (b", ", each)][1:]
    return _reply([before, b"[", *sentences, b"]", after])


def attachment(name: str, content: bytes) -> Response:
    """A file to save. Never a page, which would run a user's scripts as this site's."""
    name = quote(name)
    named = f'filename="{name}"' if "%" not in name else f"filename*=UTF-8''{name}"
    headers = {"Content-Disposition": f"attachment; {named}", "Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type="application/octet-stream")
