"""Runs plans on the caller's event loop."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from functools import cached_property
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from ebbtide.client.plans import Emit, Items, Open, Pause, Rpc, Step, Stream, T, Take
from ebbtide.client.transport import Outbox, Transport, Walk, route


class _OpenStream:
    def __init__(self, channel: grpc.aio.Channel, stream: Stream, options: dict[str, Any]) -> None:
        self._source_error: Exception | None = None
        start = channel.stream_stream(*route(stream.request_type))
        self.call: Any = start(self._watch(stream), **options)

    async def _watch(self, stream: Stream) -> AsyncIterator[Message]:
        # gRPC reads requests in a task of its own, and would hide what goes wrong there.
        try:
            if isinstance(stream.requests, AsyncIterable):
                async for request in stream.requests:
                    yield request
            else:
                for request in stream.requests:
                    yield request
        except Exception as error:
            self._source_error = error
            raise

    async def read(self) -> Message | None:
        try:
            response = await self.call.read()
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

    def _open_outbox(self, request_type: type[Message]) -> tuple[Outbox, Stream]:
        queue: asyncio.Queue[Message | None] = asyncio.Queue()

        async def requests() -> AsyncIterator[Message]:
            while (request := await queue.get()) is not None:
                yield request

        return queue, Stream(request_type, requests())

    async def _drive(self, plan: Items[T]) -> AsyncGenerator[T, None]:
        walk = Walk(plan)
        streams: dict[Stream, _OpenStream] = {}
        try:
            while step := walk.step:
                if isinstance(step, Emit):
                    yield step.item
                    walk.answer(None)
                    continue
                try:
                    value = await self._perform(step, streams)
                except grpc.RpcError as failure:
                    walk.fail(self._error(failure))
                else:
                    walk.answer(value)
        finally:
            for stream in streams.values():
                stream.call.cancel()
            walk.close()

    async def _perform(self, step: Step, streams: dict[Stream, _OpenStream]) -> object:
        match step:
            case Rpc(request):
                send = self._channel.unary_unary(*route(type(request)))
                return await send(request, **self._call_options(long=step.long))
            case Open(stream):
                streams[stream] = _OpenStream(self._channel, stream, self._call_options(long=True))
                return None
            case Stream():
                if step not in streams:
                    await self._perform(Open(step), streams)
                return await streams[step].read()
            case Take(source, default):
                if isinstance(source, AsyncIterator):
                    return await anext(source, default)
                return next(source, default)
            case Pause(seconds):
                await asyncio.sleep(seconds)
                return None
