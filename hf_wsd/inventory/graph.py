"""WordNet's links between synsets, as an inventory's optional column `related`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .pos import PARTS_OF_SPEECH
from .sense import Sense

COLUMN = "related"


def synset_number(offset: int, pos: str) -> int:
    """Return the number that links name a synset by. An offset alone may recur in another part of speech."""
    return offset * len(PARTS_OF_SPEECH) + PARTS_OF_SPEECH.index(pos)


class SynsetGraph:
    def __init__(self, table: pa.Table) -> None:
        tags = pc.index_in(table["pos"], pa.array(PARTS_OF_SPEECH))
        numbers = pc.add(pc.multiply(table["offset"], len(PARTS_OF_SPEECH)), tags)
        self._numbers, self._rows = np.unique(pc.fill_null(numbers, -1).to_numpy(), return_index=True)
        self._table = table

    def related_rows(self, senses: Iterable[Sense]) -> list[list[int]]:
        """Return for each sense one row of each synset linked to its synset, if the table has that synset."""
        rows = []
        for sense in senses:
            found = sense.offset is not None and sense.pos and self.rows_of([synset_number(sense.offset, sense.pos)])
            rows.append(self.rows_of(self._table[COLUMN][found[0]].as_py() or []) if found else [])
        return rows

    def rows_of(self, numbers: list[int]) -> list[int]:
        places = self._numbers.searchsorted(numbers).clip(max=len(self._numbers) - 1)
        return self._rows[places[self._numbers[places] == numbers]].tolist()
