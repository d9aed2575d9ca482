"""The random choices behind a generated case, kept as a list so that the case can be replayed and shrunk."""
import random
from typing import Callable, Iterator, Sequence, TypeVar

T = TypeVar("T")


class Choices:
    """Draws from a seed, or replays a list and then gives zeros. Zero is always the simplest option."""

    def __init__(self, source: int | list[int]) -> None:
        self._random = random.Random(source) if isinstance(source, int) else None
        self._replay = iter([] if isinstance(source, int) else source)
        self.made: list[int] = []

    def below(self, bound: int) -> int:
        self.made.append(self._random.randrange(bound) if self._random else min(next(self._replay, 0), bound - 1))
        return self.made[-1]

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]


def _simpler(made: list[int], at: int) -> Iterator[list[int]]:
    for length in (8, 3, 1):
        yield made[:at] + [0] * length + made[at + length:]
        yield made[:at] + made[at + length:]
    for value in (made[at] // 2, max(made[at] - 1, 0)):
        yield made[:at] + [value] + made[at + 1:]


def shrink(made: list[int], still_fails: Callable[[Choices], bool], tries: int) -> list[int]:
    """Simplifies the choices from first to last, for as long as the case that they make still fails."""
    at = 0
    while at < len(made) and tries > 0:
        for candidate in _simpler(made, at):
            if sum(candidate) >= sum(made):
                continue
            tries -= 1
            replay = Choices(candidate)
            if still_fails(replay) and sum(replay.made) < sum(made):
                made = replay.made
                break
        else:
            at += 1
    return made
