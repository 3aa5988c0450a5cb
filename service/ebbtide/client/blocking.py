"""The transport of `Client`. Its coroutines block the caller's thread, and never suspend."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from queue import SimpleQueue
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from ebbtide.client.transport import Outbox, Requests, Stream, Transport, route


class _BlockingStream(Stream):
    def _watch(self, requests: Iterable[Message]) -> Iterator[Message]:
        try:
            yield from requests
        except Exception as error:
            self._source_error = error
            raise

    async def _read(self) -> Message | None:
        try:
            return next(self._call, None)
        except grpc.RpcError:
            if self._source_error:
                raise self._source_error from None
            raise


class BlockingTransport(Transport):
    @cached_property
    def _channel(self) -> grpc.Channel:
        options = self._target.channel_options()
        if credentials := self._target.credentials:
            return grpc.secure_channel(self.address, credentials, options)
        return grpc.insecure_channel(self.address, options)

    def close(self) -> None:
        if channel := vars(self).pop("_channel", None):
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _unary(self, request: Message, **options: Any) -> Any:
        return self._channel.unary_unary(*route(type(request)))(request, **options)

    def _stream(self, kind: type[Message], requests: Requests) -> Stream:
        return _BlockingStream(self, kind, requests)

    def _outbox(self) -> tuple[Outbox, Requests]:
        queue: SimpleQueue[Any] = SimpleQueue()
        return queue, iter(queue.get, None)

    async def _take(self, source: Any, default: object) -> object:
        return next(source, default)

    async def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
