"""A request's fields, however the client sent them, checked against the keys and the limits."""

import json
import math
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

from python_multipart import FormParser
from python_multipart.multipart import File, parse_options_header
from starlette.requests import Request

from tiaoxu.options import Options
from tiaoxu.service import keys
from tiaoxu.service.schemas import DetectRequest, TranslateRequest, Upload
from tiaoxu.service.settings import Refusal, Settings, over_limit
from tiaoxu.util.validation import near_match

_OTHER_FIELDS = 50  # besides the items of q
_OF_TRANSLATING = frozenset({*TranslateRequest.model_fields, "file"})
_MAPPINGS = ("glossary", "memory")
_LONGEST_NAME = 20


async def _body(request: Request, settings: Settings) -> bytes:
    too_large = over_limit(settings, "max_body_bytes", "bytes of body", 413)
    if int(request.headers.get("content-length", 0)) > settings.max_body_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > settings.max_body_bytes:
            raise too_large
    return bytes(body)


def _utf8(encoded: bytes, name: str) -> str:
    try:
        return encoded.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(400, f"{name} is not UTF-8; encode it so") from error


def _json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"{name} is not valid JSON: {error}") from error


def _form_fields(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A repeated `q` is a list, and a mapping is JSON. An empty option is one not given."""
    fields: dict[str, Any] = {}
    items = []
    for name, value in pairs:
        if name == "q":
            items.append(value)
        elif value:
            fields[name] = _json(value, name) if name in _MAPPINGS else value
    return fields | ({"q": items if len(items) > 1 else items[0]} if items else {})


def _url_fields(encoded: bytes, settings: Settings) -> dict[str, Any]:
    if encoded.count(b"&") > settings.max_items + _OTHER_FIELDS:
        raise over_limit(settings, "max_items", "items in q")
    try:
        return _form_fields(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError as error:
        raise Refusal(400, "the form or query string is not UTF-8; encode it so") from error


def _multipart_fields(content_type: str, body: bytes, settings: Settings) -> dict[str, Any]:
    """Starlette's reader would take a field that is not UTF-8 for Latin-1."""
    parts: list[tuple[bytes | None, bytes | None]] = []
    uploads: list[Upload] = []
    closed = []

    def add(name: bytes | None, value: bytes | None) -> None:
        if len(parts) == settings.max_items + _OTHER_FIELDS:
            raise over_limit(settings, "max_items", "items in q")
        parts.append((name, value))

    def add_file(file: File) -> None:
        file.file_object.seek(0)
        if file.field_name == b"file" and not uploads:
            name = (file.file_name or b"").decode(errors="replace")
            uploads.append(Upload(name, file.file_object.read()))
        elif file.field_name == b"file":
            raise Refusal(400, "send one file a request")
        else:
            add(file.field_name, file.file_object.read())

    kind, parameters = parse_options_header(content_type)
    try:
        parser = FormParser(
            kind.decode(),
            on_field=lambda field: add(field.field_name, field.value),
            on_file=add_file,
            on_end=lambda: closed.append(True),
            boundary=parameters.get(b"boundary"),
            config={
                "MAX_MEMORY_FILE_SIZE": len(body),
                "MAX_FIELD_SIZE": len(body),
                "MAX_FIELDS": math.inf,
            },
        )
        parser.write(body)
    except ValueError as error:
        raise Refusal(400, "the multipart body cannot be read: it is malformed") from error
    if not closed:
        raise Refusal(400, "the multipart body cannot be read: it has no closing boundary")
    what = "a field of the multipart body"
    fields = _form_fields(
        (_utf8(name or b"", what), _utf8(value or b"", what)) for name, value in parts
    )
    return (fields | {"file": uploads[0]}) if uploads else fields


def _is_given(name: str, value: object) -> bool:
    """Clients send an option that they do not use as null, or as an empty string."""
    return value is not None and (value != "" or name == "q")


def _refuse_slips(fields: dict[str, Any], known: Collection[str]) -> None:
    """Other clients' own fields are passed over, but a misspelt `glossary` must not be."""
    unknown = (name for name in fields if name not in known and len(name) < _LONGEST_NAME)
    for name in islice(unknown, _OTHER_FIELDS):
        if meant := near_match(name.lower(), known):
            raise Refusal(400, f"there is no field {name!r}; did you mean {meant!r}?")


async def read_fields(
    request: Request, settings: Settings, known: Collection[str] = _OF_TRANSLATING
) -> dict[str, Any]:
    """The query string's `known` fields, and over them those of a JSON, form or multipart body."""
    fields = _url_fields(request.scope["query_string"], settings)
    body = await _body(request, settings)
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/"):
        fields |= _multipart_fields(request.headers["content-type"], body, settings)
    elif body and ("json" in kind or body.startswith(b"{")):  # curl -d calls anything a form
        content = _json(_utf8(body, "the body"), "the body")
        if not isinstance(content, dict):
            raise Refusal(400, 'the body must be a JSON object, as in {"q": "你好"}')
        fields |= {name: value for name, value in content.items() if _is_given(name, value)}
    else:
        fields |= _url_fields(body, settings)
    keys.require_user(request, fields.get("api_key"), settings)
    _check_counts(fields, settings)
    _refuse_slips(fields, known)
    return {name: value for name, value in fields.items() if name in known}


def _check_counts(fields: dict[str, Any], settings: Settings) -> None:
    """Before validation, whose time grows with these."""
    items = fields.get("q")
    if isinstance(items, list) and len(items) > settings.max_items:
        raise over_limit(settings, "max_items", "items in q")
    for name in _MAPPINGS:
        entries = fields.get(name)
        if isinstance(entries, dict) and len(entries) > settings.max_glossary_entries:
            raise over_limit(settings, "max_glossary_entries", f"{name} entries")


def texts_of(asked: DetectRequest, settings: Settings) -> list[str]:
    """The request's texts as a list, if they are within the limit on characters."""
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    if sum(map(len, texts)) > settings.max_characters:
        raise over_limit(settings, "max_characters", "characters")
    return texts


def check_search_limits(asked: Options, settings: Settings, explained: str = "") -> None:
    """Refuse options that would cost more than the operator allows, also for an explained text."""
    if asked.alternatives > settings.max_alternatives:
        raise over_limit(settings, "max_alternatives", "alternatives")
    if (asked.beam or 0) > settings.max_beam:
        raise over_limit(settings, "max_beam", "for beam")
    if asked.parses > settings.max_parses:
        raise over_limit(settings, "max_parses", "parses")
    if len(explained) * (asked.alternatives + 1) > settings.max_explained_characters:
        raise over_limit(
            settings, "max_explained_characters", "characters times explained translations"
        )
