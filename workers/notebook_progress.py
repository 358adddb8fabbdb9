"""Shows progress in a Jupyter notebook, as a bar that redraws itself."""

import html
import time
from typing import Any

from steelyard.workers.progress import Progress, Status

_SECONDS_BETWEEN_DRAWINGS = 0.25


class NotebookProgress(Progress):
    """Needs no widgets, so it works in every front end. One bar serves all the runs of a verb."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Any = None
        self._next_drawing = 0.0

    def update(self, status: Status) -> None:
        if time.monotonic() >= self._next_drawing:
            self._next_drawing = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS
            self._draw(status.done / max(status.total, 1), status.sentence)

    def ended(self, *, is_done: bool) -> None:
        if self._bar is not None:
            self._draw(float(is_done), "done" if is_done else "stopped")

    def _draw(self, share: float, text: str) -> None:
        from IPython.display import display

        bar = f'<progress value="{share:.3f}" max="1"></progress> {html.escape(text)}'
        forms = {"text/html": bar, "text/plain": text}
        if self._bar is None:
            self._bar = display(forms, raw=True, display_id=True)
        else:
            self._bar.update(forms, raw=True)
