"""The `openai` client, with errors that take one line and hold no secret."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import urlsplit

from rose._checks import real_number, whole_number
from rose._errors import ModelError

Json = dict[str, Any]


class ServerError(ModelError):
    """The server answered, with an error."""

    def __init__(self, message: str, status: int, detail: str, param: object) -> None:
        super().__init__(message)
        self.status, self.detail, self.param = status, detail, param


class Client:
    def __init__(
        self, base_url: str | None, api_key: str | None, timeout: float, max_retries: int
    ) -> None:
        default_url = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        base_url = base_url or default_url
        url = urlsplit(base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.query:
            raise ValueError("base_url must look like http://localhost:8080/v1")
        self.is_openai = url.hostname == "api.openai.com"
        self._is_llama_server: bool | None = False if self.is_openai else None
        self._server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        self.address = f"{_origin(base_url)}{url.path.rstrip('/')}"
        self.origin, self.takes_key_from_environment = _origin(base_url), not api_key
        self.is_default = self.origin == _origin(default_url)
        key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        if not re.fullmatch(r"[ -~]*", key):
            raise ValueError("the API key holds a line break or a character that is not ASCII")
        if self.is_openai and not key:
            raise ModelError("OpenAI needs an API key: set OPENAI_API_KEY")
        self._secrets = [secret for secret in (key, url.password) if secret]
        timeout = real_number("timeout", timeout, least=0.001)
        max_retries = whole_number("max_retries", max_retries, least=0)

        import openai

        try:
            self._client = openai.OpenAI(
                base_url=base_url,
                api_key=key or "none",  # the client insists on one, though local servers do not
                timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
                max_retries=max_retries,
            )
        except Exception as error:  # its HTTP library has errors of its own for a bad address
            raise ValueError(f"cannot use base_url: {self._safe(error)}") from None

    def withhold_key(self) -> None:
        self._client.api_key = "none"

    def post(self, path: str, body: Json) -> Json:
        """The reply as plain JSON, since servers leave out fields that the typed models need."""
        import openai

        failure: ModelError
        try:
            reply = self._client.post(path, body=body, cast_to=object)
            if isinstance(reply, dict) and not reply.get("error"):
                return reply
            failure = self.nonsense(reply)
        except openai.APIStatusError as error:
            fields = error.body if isinstance(error.body, dict) else {}
            cause = self._safe(fields.get("message") or error.body or error.message)
            message = f"{self._server} answered {error.status_code}: {cause}"
            failure = ServerError(message, error.status_code, self._safe(error.body), error.param)
        except openai.APITimeoutError:
            failure = ModelError(f"{self._server} did not answer in time")
        except (openai.OpenAIError, RuntimeError) as error:
            cause = self._safe(error.__cause__ or error)
            failure = ModelError(f"cannot reach {self._server}: {cause}")
        except ValueError as error:
            failure = self.nonsense(error)
        # Raised out here, so that it is not chained to an error that holds the request's headers.
        raise failure

    def is_llama_server(self) -> bool:
        """Asked until the server gives some answer, since it may not be up yet."""
        import openai

        if self._is_llama_server is None:
            try:
                client = self._client.with_options(max_retries=0, timeout=10)
                self._is_llama_server = any(m.owned_by == "llamacpp" for m in client.models.list())
            except openai.APIStatusError as error:
                self._is_llama_server = None if error.status_code == 503 else False
            except openai.APIConnectionError:
                pass
            except (openai.OpenAIError, AttributeError, RuntimeError, TypeError, ValueError):
                self._is_llama_server = False
        return bool(self._is_llama_server)

    def nonsense(self, reply: object) -> ModelError:
        return ModelError(f"{self._server} gave an unexpected reply: {self._safe(reply)}")

    def close(self) -> None:
        self._client.close()

    def _safe(self, value: object) -> str:
        text = str(value)
        for secret in self._secrets:
            # A placeholder such as "x" is no secret, and is part of too many words.
            whole = re.escape(secret) if len(secret) > 5 else rf"\b{re.escape(secret)}\b"
            text = re.sub(whole, "***", text)
        return " ".join(text[:500].split())


def _origin(address: str) -> str:
    url = urlsplit(address)
    host, usual = url.netloc.rpartition("@")[2].lower(), 443 if url.scheme == "https" else 80
    return f"{url.scheme}://{host.removesuffix(f':{usual}')}"
