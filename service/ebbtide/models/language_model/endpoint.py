"""Sends one chat request to an OpenAI-compatible endpoint, and to nowhere else."""

import asyncio
from datetime import timedelta

import httpx
from pydantic import BaseModel, Field, ValidationError

from ebbtide.settings import Settings

LONGEST_REPLY_BYTES = 2**20
# These fault the request, as a content filter or a short context does.
_REFUSALS = (400, 413, 422)


class EndpointError(Exception):
    """Its message is fit for the log: it has no key, no note and no word of the reply."""

    def __init__(self, message: str, retry_after: timedelta = timedelta(0)) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RefusedError(EndpointError):
    """The same request would be refused again, though others may not be."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        base, proxy = httpx.URL(settings.llm_url or ""), settings.llm_proxy
        key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        self.model = settings.llm_model or ""
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        self._options = settings.llm_options
        self._seconds = settings.llm_timeout_seconds
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            proxy=proxy.get_secret_value() if proxy else None,
            # Of the environment, only the authorities to trust count. Its proxies do not.
            verify=httpx.create_ssl_context(),
            trust_env=False,
            follow_redirects=False,
            timeout=None,
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def reply(self, instructions: str, message: str) -> str:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": message},
        ]
        try:
            # One limit for the whole exchange, which a trickle of bytes cannot extend.
            async with asyncio.timeout(self._seconds):
                body = await self._post(self._options | {"model": self.model, "messages": messages})
            return _Completion.model_validate_json(body).choices[0].message.content or ""
        except TimeoutError:
            raise EndpointError(f"It did not answer in {self._seconds:g} seconds.") from None
        except httpx.HTTPError as error:
            raise EndpointError(f"The connection failed ({type(error).__name__}).") from None
        except ValidationError:
            raise EndpointError("Its reply is not a chat completion.") from None

    async def _post(self, request: dict[str, object]) -> bytearray:
        async with self._client.stream("POST", self._url, json=request) as response:
            if not response.is_success:
                wait = response.headers.get("Retry-After", "")
                seconds = int(wait[:9]) if wait.isdecimal() else 0
                kind = RefusedError if response.status_code in _REFUSALS else EndpointError
                raise kind(f"It answered HTTP {response.status_code}.", timedelta(seconds=seconds))
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LONGEST_REPLY_BYTES:
                    raise EndpointError("Its reply is over 1 MiB.")
            return body
