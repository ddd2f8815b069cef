"""The texts that an item may hold, for names that are given through constants."""

from collections import defaultdict
from functools import cached_property

from factorscore.cobol.data.records import Item
from factorscore.cobol.data.scope import Data
from factorscore.cobol.procedure.effects import Move, Value
from factorscore.cobol.source.text import QUOTES, unquoted


def initial_value(item: Item) -> str | None:
    value = item.entry.value
    return unquoted(value) or None if value and value.startswith(QUOTES) else None


class Values:
    """Follows VALUE clauses and MOVE statements. It knows nothing of the order of paragraphs."""

    def __init__(self, moves: list[Move]) -> None:
        self._all = moves

    @cached_property
    def _moves(self) -> dict[Item, list[Move]]:
        moves = defaultdict(list)
        for move in self._all:
            moves[move.target.item].append(move)
        return moves

    def of(self, value: Value, paragraph: str = "", at: int = 0) -> list[str]:
        """What a statement may find. Moves earlier in its paragraph outrank all others."""
        if isinstance(value, str):
            return [value]
        near = []
        for move in self._moves.get(value.item, ()):
            if move.paragraph == paragraph and move.at < at:
                near.append(move.source)
        return self._follow(near) or self._follow([value])

    def latest(self, value: Value, paragraph: str, at: int) -> list[str]:
        """As `of`, but only the last move before the statement counts, if it is of a known text."""
        moves = [] if isinstance(value, str) else self._moves.get(value.item, [])
        near = [move.source for move in moves if move.paragraph == paragraph and move.at < at]
        return self._follow(near[-1:]) or self.of(value, paragraph, at)

    def _follow(self, values: list[Value]) -> list[str]:
        texts = set()
        seen = set()
        waiting = list(values)
        while waiting:
            value = waiting.pop()
            if isinstance(value, str):
                texts.add(value)
            elif value not in seen:
                seen.add(value)
                waiting += _initial_values(value)
                waiting += [move.source for move in self._moves.get(value.item, ())]
        return sorted(texts - {""})


def _initial_values(data: Data) -> list[str]:
    """An item's own VALUE or, in a table laid over constants, those of its column."""
    area, item = data.area, data.item
    own = initial_value(item)
    if own:
        return [own]
    lineage = [item, *item.ancestors()]
    under = next((above.redefined for above in lineage if above.redefined), None)
    if under is None:
        return []
    stride = next((above.size for above in lineage if above.times > 1), under.size) or 1
    values = []
    for field in area.record.fields[under.first : under.last]:
        value = initial_value(field)
        if value and field.size == item.size and (field.offset - item.offset) % stride == 0:
            values.append(value)
    return values
