"""Takes an erased turn's words out of the beliefs that quote it. The beliefs themselves stay."""

from collections.abc import Sequence
from dataclasses import replace

from ebbtide.core.context import Context
from ebbtide.core.notes import embed_wordings
from ebbtide.reading.claims import OMISSION
from ebbtide.reading.repeats import fingerprint
from ebbtide_graph.admin import erasing
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Kind, Observation


async def unquote(
    context: Context, draft: Draft, leaving: Sequence[Observation]
) -> dict[Observation, Observation]:
    """Each observation that it rewrites, as it was and as it will be."""
    turns = {
        each.id: each.text
        for each in await draft.load(each.memory_id for each in leaving)
        if each.kind is Kind.TURN
    }
    quoted: dict[str, list[str]] = {}
    for edge in await draft.edges(turns, EdgeType.QUOTES):
        quoted.setdefault(edge.start, []).append(turns[edge.end])
    if not quoted:
        return {}
    await draft.load(quoted)
    staying = set(await draft.store.observations(draft.namespace, quoted)) - set(leaving)
    rewritten = {}
    for old in staying:
        *context_parts, own = old.text.split(OMISSION)
        kept = [x for x in context_parts if not any(x in turn for turn in quoted[old.memory_id])]
        if old.excerpt_of and kept != context_parts:
            text, subject = OMISSION.join([*kept, own]), draft.memories[old.memory_id].subject
            new_print = fingerprint(draft.namespace, subject, text, old.source)
            rewritten[old] = replace(old, text=text, fingerprint=new_print)

    wordings = await embed_wordings(context.embedder, [each.text for each in rewritten.values()])
    indexed = {(each.memory_id, each.fingerprint) for each in staying}
    for new in rewritten.values():
        if (new.memory_id, new.fingerprint) not in indexed:
            indexed.add((new.memory_id, new.fingerprint))
            draft.add_passages(wordings[new.text].passages(new.memory_id, new.fingerprint))
    erasing.rewrite_observations(draft, rewritten.values())
    return rewritten
