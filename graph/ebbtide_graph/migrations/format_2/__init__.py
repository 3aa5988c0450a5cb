"""The steps from format 1 to format 2, in order. Each has a file in this folder.

Their statements lie beside them. Indexes and constraints are in ../schema/format_2,
and are ready before the first step.
"""

from ebbtide_graph.migrations.format_2.about import put_text_first
from ebbtide_graph.migrations.format_2.also_named import list_also_named
from ebbtide_graph.migrations.format_2.judge_versions import mark_judge_unknown
from ebbtide_graph.migrations.format_2.metadata import number_metadata, restate_pending_erasures
from ebbtide_graph.migrations.format_2.passage_terms import index_passages
from ebbtide_graph.migrations.steps import Step

STEPS: tuple[Step, ...] = (
    number_metadata,
    restate_pending_erasures,
    mark_judge_unknown,
    index_passages,
    put_text_first,
    list_also_named,
)
