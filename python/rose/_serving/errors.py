"""Every failure leaves the server in OpenAI's shape."""

from __future__ import annotations

import json
import logging

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from rose._errors import ModelError, PoolError, PromptTooLongError, RoseError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class RefusalError(RoseError):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param


async def error_response(_: Request, error: Exception) -> Response:
    refusal = _as_refusal(error)
    status = refusal.status
    if status >= 500:
        logging.getLogger("uvicorn.error").error("%s", refusal)
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    fields = {"message": str(refusal), "type": kind, "param": refusal.param, "code": refusal.code}
    return Response(json.dumps({"error": fields}), status, _HEADERS.get(status), "application/json")


def _as_refusal(error: Exception) -> RefusalError:
    match error:
        case RefusalError():
            return error
        case HTTPException():
            routes = "POST /v1/chat/completions, GET /v1/models and GET /health"
            return RefusalError(error.status_code, "unknown_url", f"rose serves only {routes}")
        case PromptTooLongError():
            return RefusalError(400, "context_length_exceeded", str(error), "messages")
        case ModelError():
            return RefusalError(502, "model_failed", str(error))
        case PoolError():
            return RefusalError(503, "pool_failed", str(error))
        case RoseError():
            return RefusalError(500, "server_error", str(error))
    return RefusalError(500, "server_error", "rose failed: the server's log has the cause")
