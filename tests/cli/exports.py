"""Small exports in the shapes that other products write."""

import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 4, 10, tzinfo=UTC)


def at(minutes):
    return START + timedelta(minutes=minutes)


def lines(*records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def gpt_message(role, parts, minutes=None, **fields):
    return {
        "author": {"role": role},
        "create_time": None if minutes is None else at(minutes).timestamp(),
        "content": {"content_type": "text", "parts": parts} if type(parts) is list else parts,
        "recipient": "all",
        **fields,
    }


def gpt_chat(id, *messages, minutes=0):
    mapping = {"0": {"message": None, "parent": None}} | {
        str(number): {"message": message, "parent": str(number - 1)}
        for number, message in enumerate(messages, 1)
    }
    return {
        "title": f"About {id}",
        "create_time": at(minutes).timestamp(),
        "mapping": mapping,
        "current_node": str(len(messages)),
        "conversation_id": id,
    }


def gpt_profile(text):
    wrapped = f"Use this only where it helps.\nUser profile:\n```{text}```"
    content = {"content_type": "user_editable_context", "user_profile": wrapped}
    return gpt_message("user", content, metadata={"is_visually_hidden_from_conversation": True})


def code_entry(role, content, minutes, **fields):
    return {
        "type": role,
        "sessionId": "s1",
        "uuid": f"u{minutes}",
        "timestamp": at(minutes).isoformat(),
        "message": {"role": role, "content": content},
        **fields,
    }


def as_chatgpt(turns):
    messages = [gpt_message(role, [text], minutes) for minutes, (role, text) in enumerate(turns)]
    return json.dumps([gpt_chat("c1", *messages)])


def as_claude(turns):
    messages = [
        {
            "uuid": f"m{minutes}",
            "sender": "human" if role == "user" else role,
            "text": f"Hmm. {text}",
            "content": [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}],
            "created_at": at(minutes).isoformat(),
        }
        for minutes, (role, text) in enumerate(turns)
    ]
    return json.dumps(
        [{"uuid": "c1", "name": "Trip", "chat_messages": [None, *messages]}], indent=1
    )


def as_claude_code(turns):
    entries = [code_entry(role, text, minutes) for minutes, (role, text) in enumerate(turns)]
    return lines({"type": "summary", "summary": "A trip", "leafUuid": "u1"}, *entries)


def messages(turns):
    return [{"role": role, "content": text} for role, text in turns]
