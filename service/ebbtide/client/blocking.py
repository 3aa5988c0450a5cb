"""Runs plans on the caller's thread."""

import time
from collections.abc import Generator, Iterable, Iterator
from functools import cached_property
from queue import SimpleQueue
from typing import Any, Self, cast

import grpc
from google.protobuf.message import Message

from ebbtide.client.plans import Emit, Items, Open, Pause, Rpc, Step, Stream, T, Take
from ebbtide.client.transport import Outbox, Transport, Walk, route


class _OpenStream:
    def __init__(self, channel: grpc.Channel, stream: Stream, options: dict[str, Any]) -> None:
        self._source_error: Exception | None = None
        requests = self._watch(cast("Iterable[Message]", stream.requests))
        self.call: Any = channel.stream_stream(*route(stream.request_type))(requests, **options)

    def _watch(self, requests: Iterable[Message]) -> Iterator[Message]:
        # gRPC reads requests on a thread of its own, and would hide what goes wrong there.
        try:
            yield from requests
        except Exception as error:
            self._source_error = error
            raise

    def read(self) -> Message | None:
        try:
            return next(self.call, None)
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

    def _open_outbox(self, request_type: type[Message]) -> tuple[Outbox, Stream]:
        queue: SimpleQueue[Any] = SimpleQueue()
        return queue, Stream(request_type, iter(queue.get, None))

    def _drive(self, plan: Items[T]) -> Generator[T, None, None]:
        walk = Walk(plan)
        streams: dict[Stream, _OpenStream] = {}
        try:
            while step := walk.step:
                if isinstance(step, Emit):
                    yield step.item
                    walk.answer(None)
                    continue
                try:
                    value = self._perform(step, streams)
                except grpc.RpcError as failure:
                    walk.fail(self._error(failure))
                else:
                    walk.answer(value)
        finally:
            for stream in streams.values():
                stream.call.cancel()
            walk.close()

    def _perform(self, step: Step, streams: dict[Stream, _OpenStream]) -> object:
        match step:
            case Rpc(request):
                send = self._channel.unary_unary(*route(type(request)))
                return send(request, **self._call_options(long=step.long))
            case Open(stream):
                streams[stream] = _OpenStream(self._channel, stream, self._call_options(long=True))
                return None
            case Stream():
                if step not in streams:
                    self._perform(Open(step), streams)
                return streams[step].read()
            case Take(source, default):
                return next(cast("Iterator[Any]", source), default)
            case Pause(seconds):
                time.sleep(seconds)
                return None
