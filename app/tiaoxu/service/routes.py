"""The HTTP interface: LibreTranslate's protocol, `/explain`, health and metrics."""

import asyncio
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tiaoxu.errors import RequestError
from tiaoxu.explain.schema import Confidence, Explanation
from tiaoxu.formats.registry import suffixes
from tiaoxu.service import languages, page, requests, schemas
from tiaoxu.service.corrections import routes as corrections
from tiaoxu.service.middleware import Observed, error_response
from tiaoxu.service.openapi import MULTIPART, documented
from tiaoxu.service.protocol import Task
from tiaoxu.service.replies import attachment, explanation_reply, json_reply
from tiaoxu.service.service import CLIENT_GONE, Service, service_of
from tiaoxu.service.settings import Refusal
from tiaoxu.service.uploads import Uploads
from tiaoxu.translation import Piece, assemble
from tiaoxu.util.validation import validate
from tiaoxu.version import __version__

# Weblate will not save a service's settings unless exactly this request succeeds.
_WEBLATE_PROBE = {"q": ["test"], "source": "en", "target": "de"}
_TYPING_PAUSE = 500  # milliseconds that a client should wait after a key before it asks
router = APIRouter()


async def _translate(request: Request, service: Service) -> Response:
    fields = await requests.read_fields(request, service.settings)
    if all(fields.get(name) == value for name, value in _WEBLATE_PROBE.items()):
        return JSONResponse({"translatedText": fields["q"]})
    asked = validate(schemas.TranslateRequest, fields)
    texts = requests.texts_of(asked, service.settings)
    requests.check_search_limits(asked, service.settings)

    def finish(pieces: list[list[Piece[Confidence]]], _: str) -> Response:
        translations = [assemble(each, asked.alternatives) for each in pieces]
        reply: dict[str, list[Any]] = {"translatedText": translations}
        if asked.alternatives:
            reply["alternatives"] = [translation.alternatives for translation in translations]
        if asked.confidence:
            reply["confidence"] = [translation.confidence for translation in translations]
        if asked.source == "auto":
            reply["detectedLanguage"] = [languages.detect(text) for text in texts]
        single = isinstance(asked.q, str)
        return json_reply({name: each[0] if single else each for name, each in reply.items()})

    return await service.perform(request, Task(asked.options(), explain=False, texts=texts), finish)


async def _explain(request: Request, service: Service) -> Response:
    asked = validate(schemas.ExplainRequest, await requests.read_fields(request, service.settings))
    texts = requests.texts_of(asked, service.settings)
    requests.check_search_limits(asked, service.settings, asked.q)

    task = Task(asked.options(), explain=True, texts=texts)
    return await service.perform(request, task, explanation_reply)


@router.post(
    "/translate", response_model=schemas.Translated, **documented(schemas.TranslateRequest)
)
async def translate(request: Request) -> Response:
    """Translate Chinese to English. The fields may also come in the query string."""
    service = service_of(request)
    return await service.within_deadline(_translate(request, service))


@router.post("/explain", response_model=Explanation, **documented(schemas.ExplainRequest))
async def explain(request: Request) -> Response:
    """The same translation as `/translate`, with the rules and scores that made it."""
    service = service_of(request)
    return await service.within_deadline(_explain(request, service))


@router.post("/detect", response_model=list[schemas.Detection], **documented(schemas.DetectRequest))
async def detect(request: Request) -> Response:
    """Whether each text is Chinese (`zh-Hans` or `zh-Hant`) or English."""
    service = service_of(request)
    fields = await service.within_deadline(requests.read_fields(request, service.settings))
    texts = requests.texts_of(validate(schemas.DetectRequest, fields), service.settings)
    return JSONResponse(await asyncio.to_thread(lambda: [*map(languages.detect, texts)]))


def _public_url(request: Request) -> str:
    """What the client says of it goes only into that client's reply."""
    url = request.base_url
    if request.headers.get("x-forwarded-proto", "").startswith("https"):
        url = url.replace(scheme="https")
    return (service_of(request).settings.public_url or str(url)).rstrip("/")


async def _translate_file(request: Request, service: Service) -> Response:
    fields = await requests.read_fields(request, service.settings)
    if not isinstance(fields.get("file"), schemas.Upload):
        raise Refusal(400, "file: send it as a file in a multipart body, as curl -F file=@a.json")
    asked = validate(schemas.FileRequest, fields)
    requests.check_search_limits(asked.options(), service.settings)
    name = await request.app.state.uploads.translate(request, asked)
    return JSONResponse(
        {"translatedFileUrl": f"{_public_url(request)}/download_file/{quote(name)}"}
    )


@router.post(
    "/translate_file",
    response_model=schemas.TranslatedFile,
    **documented(schemas.FileRequest, [MULTIPART]),
)
async def translate_file(request: Request) -> Response:
    """Translate a file into one of the same format."""
    service = service_of(request)
    return await service.within_deadline(_translate_file(request, service))


@router.get(
    "/download_file/{name}",
    response_class=Response,
    responses={
        200: {"content": {"application/octet-stream": {}}},
        404: {"model": schemas.Error, "description": "It has expired"},
        503: {"model": schemas.Error, "description": "Redis cannot be reached"},
    },
)
async def download_file(request: Request, name: str) -> Response:
    """A translated file. Whoever has the URL can get it, with no key."""
    content = await asyncio.to_thread(request.app.state.uploads.downloads.get, name)
    return attachment(name.partition(".")[2], content)


@router.get("/frontend/settings", response_model=schemas.FrontendSettings)
async def frontend_settings(request: Request) -> Response:
    """What a client needs to know of this service."""
    settings = service_of(request).settings
    source, *_, target = (
        {"code": each["code"], "name": each["name"]} for each in languages.LANGUAGES
    )
    return JSONResponse(
        {
            "charLimit": settings.max_characters,
            "frontendTimeout": _TYPING_PAUSE,
            "apiKeys": bool(settings.api_keys),
            "keyRequired": bool(settings.api_keys),
            "suggestions": bool(settings.editor_keys),
            "filesTranslation": True,
            "supportedFilesFormat": suffixes(lambda kind: kind.parse),
            "language": {"source": source, "target": target},
        }
    )


@router.get("/spec", include_in_schema=False)
async def spec(request: Request) -> Response:
    """LibreTranslate's name for `/openapi.json`."""
    return JSONResponse(request.app.openapi())


@router.get("/languages", response_model=list[schemas.Language])
@router.post("/languages", response_model=list[schemas.Language])
async def list_languages() -> Response:
    """The languages that can be translated, each with its targets."""
    return JSONResponse(languages.LANGUAGES)


@router.get("/health", response_model=schemas.Health, responses={503: {"model": schemas.Health}})
async def health(request: Request) -> Response:
    """200 only when a translation can be served."""
    report = await service_of(request).health()
    if report["status"] == "ok":
        return JSONResponse(report)
    return JSONResponse(
        report | {"error": f"not ready: {report['status']}"}, 503, {"Retry-After": "1"}
    )


@router.get("/health/live", response_model=schemas.Live)
async def live() -> Response:
    """200 whenever the process is up."""
    return JSONResponse({"status": "alive"})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Prometheus text, summed over the workers."""
    text = generate_latest(service_of(request).metrics.registry)
    return Response(text, media_type="text/plain; version=0.0.4")


async def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse(
            {"error": f"{error.detail}; see /docs"}, error.status_code, error.headers
        )
    if isinstance(error, RequestValidationError):  # of a path; all else is read by hand
        first = error.errors()[0]
        return error_response(Refusal(400, f"{first['loc'][-1]}: {first['msg']}"))
    status = CLIENT_GONE if isinstance(error, ClientDisconnect) else getattr(error, "status", 400)
    return error_response(Refusal(status, str(error)))


def create_app(service: Service, uploads: Uploads) -> FastAPI:
    """All routes, with their error handlers and middleware."""
    app: FastAPI = FastAPIOffline(
        title="Tiaoxu",
        summary="Chinese-to-English translation that shows its work",
        version=__version__,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.service = service
    app.state.uploads = uploads
    app.include_router(router)
    app.include_router(corrections.router)
    app.include_router(page.router)
    for kind in (Refusal, RequestError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _on_error)
    if origins := service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
        )
    app.add_middleware(Observed, settings=service.settings, metrics=service.metrics)
    return app
