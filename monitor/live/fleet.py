"""Several hosts at once. Each has a Loop and a link of its own, so none waits for another."""

from collections.abc import Callable, Sequence

from ..hosts import Host, Question
from ..runs.figures import Cost, Given
from .loop import Loop
from .snapshot import Snapshot, plain
from .source import Choice, Choices, Pod, Pods


class Fleet:
    def __init__(self, hosts: Sequence[tuple[Host, Given]], paths: Sequence[str]) -> None:
        self._loops = [Loop(host, paths, given, never_asks=True) for host, given in hosts]
        self._latest: list[Snapshot | Choices] = [
            Choices("", (), is_searching=True, host=plain(host.label)) for host, _ in hosts
        ]
        self._selected = self._loops[0]

    def start(self, notify: Callable[[], None]) -> None:
        for loop in self._loops:
            loop.start(notify)

    def take(self) -> Pods:
        self._latest = [loop.take() or last for loop, last in zip(self._loops, self._latest, strict=True)]
        pairs = zip(self._latest, self._loops, strict=True)
        return Pods(tuple(Pod(update, _rate(update, loop.given), loop.given) for update, loop in pairs))

    def select(self, pod: int) -> None:
        self._selected = self._loops[pod]

    def browse(self) -> None:
        self._selected.browse()

    def choose(self, choice: Choice | None) -> None:
        self._selected.choose(choice)

    def set_price(self, *, rate: float | None, kwh_price: float | None) -> None:
        self._selected.set_price(rate=rate, kwh_price=kwh_price)

    def answer(self, question: Question, text: str) -> None:
        self._selected.answer(question, text)

    def retry(self) -> None:
        self._selected.retry()

    def close(self) -> None:
        for loop in self._loops:
            loop.close(patience=0)


def _rate(update: Snapshot | Choices, given: Given) -> float | None:
    """Rent runs on with no run and no link. Electricity is known only from a run's measured power."""
    if given.rate is None and isinstance(update, Snapshot) and isinstance(update.run.cost, Cost):
        return update.run.cost.rate
    return given.rate
