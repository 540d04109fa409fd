"""Describes routes whose fields are read by hand, since FastAPI takes one content type a route."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from tiaoxu.service.schemas import Error

_ERRORS = {
    400: "A bad request, or a limit passed",
    403: "A missing or wrong key",
    408: "The request was too slow to arrive",
    413: "The body is too large",
    429: "Too many requests are waiting; see Retry-After",
    503: "No worker, or no database, can take it now; see Retry-After",
    504: "The deadline passed",
}
MULTIPART = "multipart/form-data"
_BODIES = ("application/json", "application/x-www-form-urlencoded", MULTIPART)
_RESPONSES = {status: {"model": Error, "description": why} for status, why in _ERRORS.items()}


def documented(body: type[BaseModel], kinds: Sequence[str] = _BODIES) -> dict[str, Any]:
    """The keywords of a route that takes a body."""
    content = {kind: {"schema": body.model_json_schema()} for kind in kinds}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": _RESPONSES,
    }


def documented_query(query: type[BaseModel], responses: dict[int, Any]) -> dict[str, Any]:
    """The keywords of a route that takes a query string, and has some `responses` of its own."""
    fields = query.model_json_schema()["properties"]
    parameters = [{"name": name, "in": "query", "schema": each} for name, each in fields.items()]
    return {"openapi_extra": {"parameters": parameters}, "responses": _RESPONSES | responses}
