"""How much room a record can take in a reply, so that a page is closed before it is too big."""

from ebbtide_graph.records import Event, MemoryView, Observation

# Ids, times, numbers and the tags of fields.
OVERHEAD_BYTES = 1024
TAG_BYTES = 4
# Metadata grows on the wire: "0," in a list takes eleven bytes there.
METADATA_GROWTH = 6


def most_bytes(record: MemoryView | Observation | Event | str) -> int:
    match record:
        case str():
            return TAG_BYTES + len(record.encode())
        case Event():
            return OVERHEAD_BYTES + most_bytes(record.reason)
        case Observation():
            return _note_bytes(record.metadata_json, record.text, record.source, record.thread)
        case MemoryView(memory=memory):
            labels = memory.source, memory.thread, memory.subject, memory.key or ""
            return _note_bytes(memory.metadata_json, memory.text, *labels, *record.disputed_by)


def _note_bytes(metadata_json: str, *texts: str) -> int:
    metadata = METADATA_GROWTH * most_bytes(metadata_json)
    return OVERHEAD_BYTES + metadata + sum(map(most_bytes, texts))
