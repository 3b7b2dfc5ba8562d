"""What a person sees while a study runs: a live bar on a terminal, and plain lines elsewhere."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

PLAIN_SECONDS = 5.0


class Terminal:
    """Prints users' text as it is: never as markup."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(
            quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def say(self, *lines: str, style: str | None = None) -> None:
        for line in lines:
            self.console.print(line, style=style)

    @contextmanager
    def waiting(self, what: str) -> Iterator[Callable[[str], None]]:
        """Shows what a wait is for: by a clock on a terminal, and elsewhere in a line if it lasts.

        Yields:
            A function that rewords it.
        """
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        clock = Progress(*columns, console=self.console, transient=True, refresh_per_second=4)
        task = clock.add_task(what, total=None)
        line = threading.Timer(PLAIN_SECONDS, lambda: self.say(clock.tasks[0].description))
        start, stop = (
            (clock.start, clock.stop) if self.console.is_terminal else (line.start, line.cancel)
        )
        start()
        try:
            yield lambda words: clock.update(task, description=words)
        finally:
            stop()
