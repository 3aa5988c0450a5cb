"""The transport of `AsyncClient`, on the caller's event loop."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from ebbtide.client.transport import Outbox, Requests, Stream, Transport, route


class _KeepingTheStatus:
    """Stands in for the core of a call, so that the service's own status is what ends it.

    When a write meets a stream that the service has just ended, grpc.aio puts "Internal error from
    Core" in that status's place (grpc/grpc#36066), and no public call can get it back.
    """

    def __init__(self, core: Any) -> None:
        self._core = core

    def __getattr__(self, name: str) -> Any:
        return getattr(self._core, name)

    def set_internal_error(self, _: str) -> None:
        pass

    async def send_receive_close(self) -> None:
        with suppress(grpc.aio.InternalError):
            await self._core.send_receive_close()


class _AwaitingStream(Stream):
    def _open(self, timeout: float | None) -> Any:
        call = super()._open(timeout)
        call._cython_call = _KeepingTheStatus(call._cython_call)
        return call

    async def _watch(self, requests: Requests) -> AsyncIterator[Message]:
        try:
            if isinstance(requests, AsyncIterable):
                async for request in requests:
                    yield request
            else:
                for request in requests:
                    yield request
        except Exception as error:
            self._source_error = error
            raise

    async def _read(self) -> Message | None:
        try:
            response = await self._call.read()
        except asyncio.CancelledError:
            if self._source_error:
                raise self._source_error from None
            raise
        return response if isinstance(response, Message) else None


class AwaitingTransport(Transport):
    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        options = self._target.channel_options()
        if credentials := self._target.credentials:
            return grpc.aio.secure_channel(self.address, credentials, options)
        return grpc.aio.insecure_channel(self.address, options)

    async def close(self) -> None:
        if channel := vars(self).pop("_channel", None):
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _unary(self, request: Message, **options: Any) -> Any:
        return await self._channel.unary_unary(*route(type(request)))(request, **options)

    def _stream(self, kind: type[Message], requests: Requests) -> Stream:
        return _AwaitingStream(self, kind, requests)

    def _outbox(self) -> tuple[Outbox, Requests]:
        queue: asyncio.Queue[Message | None] = asyncio.Queue()

        async def requests() -> AsyncIterator[Message]:
            while (request := await queue.get()) is not None:
                yield request

        return queue, requests()

    async def _take(self, source: Any, default: object) -> object:
        if isinstance(source, AsyncIterator):
            return await anext(source, default)
        return next(source, default)

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
