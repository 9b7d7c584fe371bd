"""The columns without which it is the file that is wrong, not its rows."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from feedport.core.columns import Column
from feedport.core.errors import Fault
from feedport.expressions import compiled
from feedport.ledger.process import Process
from feedport.mapping.graph import Condition, Graph, Slot
from feedport.mapping.transforms import ExpressionTransform


def lacks(
    graph: Graph,
    process: type[Process] | None,
    key: Sequence[Slot],
    columns: Mapping[str, Column],
    present: Collection[str],
) -> Iterator[Fault]:
    def absent(slots: Iterable[Slot]) -> list[str]:
        wanted = {slot.name for slot in slots}
        return [column.names[0] for name, column in columns.items() if name in wanted and name not in present]

    for group in graph.needed_by(process):
        if all(_is_always_empty(slot, graph, present) for slot in group):
            yield " or ".join(absent(graph.behind(group))), "Add the column, or give its field a `default`."
    for name in absent(slot for slot in key if not slot.field.generate):
        yield f"{name}, which is part of the unique key", "Add the column."
    for expression in _expressions(graph):
        for name in absent(expression.inputs[name] for name in compiled(expression.text).needed):
            yield f"{name}, which {expression.text} reads", "Add the column, or change the expression."


def _is_always_empty(slot: Slot, graph: Graph, present: Collection[str]) -> bool:
    field, others = slot.field, graph.others(slot)
    is_filled = field.default is not None or field.generate or field.source
    if slot.name in present or is_filled or isinstance(field.transform, ExpressionTransform):
        return False
    return (field.has_column or bool(others)) and all(_is_always_empty(other, graph, present) for other in others)


def _expressions(graph: Graph) -> Iterator[Condition]:
    yield from (*graph.conditions.values(), *graph.filters)
    # A file need not have columns for all the items that an array has room for.
    for slot in (slot for slot in graph.own if not slot.item):
        if isinstance(slot.field.transform, ExpressionTransform):
            yield Condition(slot.field.transform.expression, graph.inputs[slot])
