"""`/corrections`, and LibreTranslate's `/suggest`."""

import asyncio
from functools import partial
from heapq import nlargest
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel

from tiaoxu.formats.memory_files import as_tmx, as_tsv
from tiaoxu.options import Options
from tiaoxu.service import keys, requests
from tiaoxu.service.corrections import records, schemas
from tiaoxu.service.corrections.ledger import Ledger
from tiaoxu.service.corrections.records import Correction, Kind
from tiaoxu.service.corrections.shared import SharedCorrections
from tiaoxu.service.openapi import documented, documented_query
from tiaoxu.service.replies import attachment
from tiaoxu.service.schemas import Error, Keyed
from tiaoxu.service.service import service_of
from tiaoxu.service.settings import Refusal
from tiaoxu.util.validation import validate

_EXPORTS = {"tmx": as_tmx, "tsv": as_tsv}
router = APIRouter()


async def _read[Body: BaseModel](request: Request, body: type[Body], edits: bool = False) -> Body:
    service = service_of(request)
    reading = requests.read_fields(request, service.settings, body.model_fields)
    fields = await service.within_deadline(reading)
    if edits:
        keys.require_editor(request, fields.get("api_key"), service.settings)
    return validate(body, fields)


def _shared(request: Request) -> SharedCorrections:
    shared = service_of(request).corrections
    assert shared is not None  # since the service has editors
    return shared


async def _save(request: Request, kind: Kind, chinese: str, english: str) -> Correction:
    await asyncio.to_thread(records.check, kind, chinese, english)
    return await service_of(request).within_deadline(_shared(request).add(kind, chinese, english))


@router.post("/suggest", **documented(schemas.Suggestion))
async def suggest(request: Request) -> schemas.Success:
    """Save a sentence's translation for everyone. It needs an editor's key."""
    asked = await _read(request, schemas.Suggestion, edits=True)
    validate(Options, {"source": asked.source, "target": asked.target})
    await _save(request, "sentence", asked.q, asked.s)
    return schemas.Success()


@router.post("/corrections", status_code=201, **documented(schemas.Draft))
async def add_correction(request: Request) -> schemas.Saved:
    """Save a term or a sentence for everyone. It needs an editor's key."""
    asked = await _read(request, schemas.Draft, edits=True)
    saved = await _save(request, asked.kind, asked.chinese, asked.english)
    return schemas.Saved(**saved._asdict())


@router.post("/corrections/check", **documented(schemas.Draft))
async def check_correction(request: Request) -> schemas.Checked:
    """Whether a correction would be refused. Nothing is saved."""
    asked = await _read(request, schemas.Draft)
    await asyncio.to_thread(records.check, asked.kind, asked.chinese, asked.english)
    key = records.key_of(asked.kind, asked.chinese)
    return schemas.Checked(kind=asked.kind, chinese=asked.chinese, english=asked.english, key=key)


@router.delete(
    "/corrections/{id}",
    **documented_query(Keyed, {404: {"model": Error, "description": "There is no such one"}}),
)
async def remove_correction(
    request: Request, number: Annotated[int, Path(alias="id", ge=0, le=schemas.MAX_ID)]
) -> schemas.Saved:
    """Undo a correction, so that any older one of the same Chinese applies again."""
    await _read(request, Keyed, edits=True)
    removed = await service_of(request).within_deadline(_shared(request).remove(number))
    if removed is None:
        raise Refusal(404, f"there is no correction {number}; it may have been removed already")
    return schemas.Saved(**removed._asdict())


def _page(asked: schemas.Search, ledger: Ledger) -> tuple[list[schemas.Listed], int]:
    found = ledger.search(asked.kind, asked.q, in_force=False)
    newest = nlargest(asked.limit, (each for each in found if each.id < asked.before))
    listed = [
        schemas.Listed(**each._asdict(), in_force=ledger.is_in_force(each)) for each in newest
    ]
    return listed, len(found)


def _file(name: str, corrections: list[Correction]) -> bytes:
    return _EXPORTS[name]((each.chinese, each.english) for each in sorted(corrections)).encode()


@router.get(
    "/corrections",
    response_model=schemas.Listing,
    **documented_query(schemas.Search, {200: {"content": {"application/octet-stream": {}}}}),
)
async def list_corrections(request: Request, response: Response) -> Any:
    """The team's corrections, as a list or as a file for `train` and `--tm`."""
    service = service_of(request)
    asked = await _read(request, schemas.Search)
    if asked.format == "json":
        listed, total = await service.read_corrections(partial(_page, asked)) or ([], 0)
        can_edit = keys.is_editor(request, asked.api_key, service.settings)
        response.headers["Cache-Control"] = "no-store"
        return schemas.Listing(corrections=listed, total=total, can_edit=can_edit)
    in_force = partial(Ledger.search, kind=asked.kind, text=asked.q, in_force=True)
    found = await service.read_corrections(in_force) or []
    content = await asyncio.to_thread(_file, asked.format, found)
    return attachment(f"corrections.{asked.format}", content)
