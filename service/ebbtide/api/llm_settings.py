"""Refuses EBBTIDE_LLM_ settings that cannot work, or would send notes in the clear.

No error repeats a value, since a key may have been put in the wrong one.
"""

import httpx

from ebbtide.api.listening import is_loopback
from ebbtide.errors import FailedPreconditionError, InvalidArgumentError
from ebbtide.settings import Settings


def check_llm_settings(settings: Settings) -> None:
    if bool(settings.llm_url) != bool(settings.llm_model):
        raise InvalidArgumentError("Set both EBBTIDE_LLM_URL and EBBTIDE_LLM_MODEL, or neither.")
    if not settings.llm_url:
        return
    url = _web_address(settings.llm_url, "EBBTIDE_LLM_URL")
    if url.userinfo:
        raise InvalidArgumentError("Give the key in EBBTIDE_LLM_API_KEY, not in EBBTIDE_LLM_URL.")
    hosts = [url.host]
    if settings.llm_proxy:
        hosts.append(_web_address(settings.llm_proxy.get_secret_value(), "EBBTIDE_LLM_PROXY").host)
    if url.scheme == "http" and not (settings.llm_allow_plaintext or all(map(is_loopback, hosts))):
        raise FailedPreconditionError(
            "EBBTIDE_LLM_URL would carry notes and the key beyond loopback in the clear. Use "
            "https, or set EBBTIDE_LLM_ALLOW_PLAINTEXT=true."
        )
    key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
    if not (key.isascii() and key.isprintable()):
        raise InvalidArgumentError("EBBTIDE_LLM_API_KEY must be one line of ASCII.")


def _web_address(text: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
        raise InvalidArgumentError(f"{setting} must be an http:// or https:// address.")
    return url
