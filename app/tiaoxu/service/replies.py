"""Large replies are made and sent in pieces, since one long call would hold the event loop up."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import chain

from starlette.responses import Response, StreamingResponse

from tiaoxu.explain.schema import Explanation
from tiaoxu.translation import Piece, details_of, text_of

_CHUNK_BYTES = 256 * 1024
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _chunks(parts: Iterable[bytes]) -> Iterator[bytes | memoryview]:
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


def _reply(parts: Iterable[bytes]) -> Response:
    chunks = list(_chunks(parts))
    if len(chunks) == 1:
        return Response(chunks[0], media_type="application/json")
    headers = {"Content-Length": str(sum(map(len, chunks)))}

    async def in_turn() -> AsyncIterator[bytes | memoryview]:
        chunks.reverse()
        while chunks:
            yield chunks.pop()
            await asyncio.sleep(0)

    return StreamingResponse(in_turn(), headers=headers, media_type="application/json")


def json_reply(content: object) -> Response:
    """Of any size."""
    return _reply(part.encode() for part in _ENCODER.iterencode(content))


def explanation_reply(texts: list[list[Piece[bytes]]], signature: str) -> Response:
    """The workers have written each sentence's JSON, so it only goes into the empty list."""
    (pieces,) = texts
    outline = Explanation(translatedText=text_of(pieces), signature=signature, sentences=[])
    before, _, after = json.dumps(outline, ensure_ascii=False).encode().rpartition(b"[]")
    sentences = [part for each in details_of(pieces) for part in (b", ", each)][1:]
    return _reply(chain([before, b"["], sentences, [b"]", after]))
