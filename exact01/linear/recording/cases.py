"""A conflict tree that is recorded one case at a time, in any order."""

from collections.abc import Iterable, Iterator, Sequence

from exact01.linear.recording.facts import Conflict, Packing, Split


class Cases:
    """A case is named by the rows that it gives up. It is closed, or split on the free rows of a conflict."""

    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._closed: dict[frozenset[int], Packing] = {}
        self._splits: dict[frozenset[int], tuple[Sequence[int], Conflict]] = {}

    def close(self, removed: frozenset[int], packing: Iterable[tuple[Iterable[int], int]]) -> None:
        self._closed[removed] = [(tuple(sorted(rows)), amount) for rows, amount in packing if amount]

    def split(self, removed: frozenset[int], free: Sequence[int], conflict: Iterable[int]) -> None:
        """Each case below gives up one row of `free`, and keeps those before it."""
        self._splits[removed] = free, tuple(sorted(conflict))

    def steps(self) -> Iterator[Split | Packing]:
        waiting: list[frozenset[int] | Split | Packing] = [frozenset()]
        while waiting:
            item = waiting.pop()
            if not isinstance(item, frozenset):
                yield item
            elif item in self._closed:
                yield self._closed[item]
            else:
                free, conflict = self._splits[item]
                waiting.append([(conflict, self._ceiling)])
                for row in reversed(free):
                    waiting += [item | {row}, Split(row)]
