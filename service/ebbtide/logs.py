"""The service's log: a JSON object on each line, with no secrets and no memory's text.

An exception's message may quote what was being handled, so only its type and place are written.
The same goes for the values that libraries put in their messages.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_OWN_PACKAGES = ("ebbtide", "ebbtide_graph")
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        if record.name.partition(".")[0] in _OWN_PACKAGES:
            line["message"] = _own_message(record)
            line |= {name: each for name, each in vars(record).items() if _is_extra(name)}
        else:
            line["message"] = str(_without_text(record.msg)).partition("\n")[0]
        if record.exc_info and record.exc_info[1]:
            line["errors"] = _causes(record.exc_info[1])
        return json.dumps(line, default=lambda value: str(_without_text(value)))


def log_to_stderr(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # The driver reports each connection that an outage breaks; the service, the outage itself.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    logging.getLogger("asyncio").addFilter(_is_not_an_abandoned_connect)
    for name in _OWN_PACKAGES:
        logging.getLogger(name).setLevel(level.upper())


def _is_not_an_abandoned_connect(record: logging.LogRecord) -> bool:
    """The driver connects in a task, and leaves its error unread if cancelled just as it fails."""
    error = record.exc_info[1] if record.exc_info else None
    if not isinstance(error, ConnectionError) or error.__traceback__ is None:
        return True
    return error.__traceback__.tb_frame.f_code.co_name != "sock_connect"


def _is_extra(name: str) -> bool:
    return name not in _STANDARD_FIELDS


def _own_message(record: logging.LogRecord) -> str:
    message = str(_without_text(record.msg))
    if isinstance(record.args, tuple) and record.args:
        return message % tuple(map(_without_text, record.args))
    return message


def _without_text(value: object) -> object:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _causes(error: BaseException) -> list[dict[str, object]]:
    """The exception, then what led to it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return [
        {
            "type": type(each).__name__,
            # Such as Neo.ClientError.Statement.TypeError.
            "code": code if isinstance(code := getattr(each, "code", None), str) else None,
            "frames": [
                f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(each.__traceback__)
            ],
        }
        for each in chain
    ]
