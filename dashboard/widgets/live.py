"""Keeps a page up to date with the store."""

from collections.abc import Callable
from itertools import count

import streamlit as st

from steelyard.dashboard.widgets import page

LIVE_SECONDS = 2  # A page that follows the store looks at it this often.


def redraw_on_change(state: Callable[[], object], drawn: object) -> None:
    """Draw the page again when `state` no longer returns what is `drawn`."""
    looks = count()

    @st.fragment(run_every=LIVE_SECONDS)
    def look() -> None:
        with page.guarded():
            # The first look is part of drawing the page, which must get to its end.
            if next(looks) and not page.is_downloading() and state() != drawn:
                st.rerun()

    look()
