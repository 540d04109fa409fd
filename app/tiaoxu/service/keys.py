"""Who may translate, and who may correct."""

import hmac
from collections.abc import Sequence

from starlette.requests import Request

from tiaoxu.service.settings import Refusal, Settings

_HOW = "send api_key or Authorization: Bearer"


def _has_one_of(request: Request, sent: object, keys: Sequence[str]) -> bool:
    """`sent` is the request's `api_key`."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    offered = [
        sent if isinstance(sent, str) else "",
        token.strip() if scheme.lower() == "bearer" else "",
    ]
    matches = [
        hmac.compare_digest(ascii(given), ascii(key))  # it takes only ASCII text
        for given in offered
        for key in keys
    ]
    return any(matches)


def require_user(request: Request, sent: object, settings: Settings) -> None:
    """An editor may translate too."""
    keys = [*settings.api_keys, *settings.editor_keys]
    if settings.api_keys and not _has_one_of(request, sent, keys):
        raise Refusal(403, f"the API key is missing or wrong; {_HOW}")


def is_editor(request: Request, sent: object, settings: Settings) -> bool:
    """With no editors' keys set, nobody is."""
    return _has_one_of(request, sent, settings.editor_keys)


def require_editor(request: Request, sent: object, settings: Settings) -> None:
    """Refuse anyone else."""
    if not settings.editor_keys:
        raise Refusal(403, "this service saves no corrections (TIAOXU_EDITOR_KEYS is not set)")
    if not is_editor(request, sent, settings):
        raise Refusal(403, f"a correction needs an editor's key; {_HOW}")
