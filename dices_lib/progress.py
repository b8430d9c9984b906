"""Signs of life on stderr, for work that takes more than a few seconds. They share one line."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

Step = TypeVar("Step")
QUIET_SECONDS = 3.0
_HAS_CLOCK = ContextVar("has_clock", default=False)


class _Bar(tqdm):  # type: ignore[type-arg]
    last_shown = 0.0

    def display(self, msg: str | None = None, pos: int | None = None) -> Any:
        _Bar.last_shown = time.monotonic()
        return super().display(msg, pos)


def progress_bar(task: str, **options: Any) -> "tqdm[Any]":
    return _Bar(desc=task, delay=QUIET_SECONDS, leave=False, position=0, **options)


def with_progress(steps: Iterable[Step], task: str) -> Iterable[Step]:
    return progress_bar(task, iterable=steps)


@contextmanager
def never_silent() -> Iterator[None]:
    """Show the time so far whenever no bar is moving, since many short steps make a long wait."""
    if _HAS_CLOCK.get():
        yield
        return
    clock = progress_bar("Working", bar_format="{desc}: {elapsed}", mininterval=0, miniters=0)
    done, outside = threading.Event(), _HAS_CLOCK.set(True)

    def tick() -> None:
        while not done.wait(QUIET_SECONDS / 10):
            if time.monotonic() - _Bar.last_shown > QUIET_SECONDS / 2:
                clock.update()

    (thread := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        clock.close()
        _HAS_CLOCK.reset(outside)
