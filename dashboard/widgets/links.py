"""A view's state lives in its link. Widgets here read it from there and write it back."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from steelyard.core.errors import InputError
from steelyard.dashboard.widgets import page


def url(view: str, **state: object) -> str:
    return f"{view}?{urlencode(_texts(state))}"


def go(view: str, **state: object) -> None:
    st.switch_page(f"views/{view}.py", query_params=_texts(state))


def button(label: str, view: str, **state: object) -> None:
    st.page_link(f"views/{view}.py", label=label, icon=":material/arrow_forward:", query_params=_texts(state))


def _texts(state: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in state.items() if value is not None}


def read(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def whole(name: str, default: int, stop: int) -> int:
    """Read a whole number from the link. It must be at least 0 and less than `stop`."""
    written = read(name, str(default))
    if not (written.isdecimal() and len(written) < 19 and int(written) < stop):
        raise InputError(f'The link has {name} "{written}", but there are only 0 to {stop - 1:,}.')
    return int(written)


def write(name: str, value: object) -> None:
    if read(name) != str(value):
        st.query_params[name] = str(value)


def arrive(view: str) -> None:
    """Clear what the previous view left in the session, if the visitor has just come from another."""
    if st.session_state.get("view") != view:
        st.session_state["view"], st.session_state["pinned"] = view, set()
        # The last view's widgets share these keys, and would pass for this one's having been set already.
        for key in [key for key in st.session_state if str(key).startswith("link ")]:
            del st.session_state[key]


def pin(name: str, value: object) -> None:
    """Write a default into the link, once a visit: to write it again would undo the browser's Back."""
    if name not in st.session_state["pinned"]:
        st.session_state["pinned"].add(name)
        write(name, value)


def forget(*names: str) -> None:
    """Remove these names from the link. A name that ends in a dot stands for all that start with it."""
    prefixes = tuple(name for name in names if name.endswith("."))
    kept = {k: v for k, v in st.query_params.items() if k not in names and not k.startswith(prefixes)}
    if len(kept) < len(st.query_params):
        st.query_params.from_dict(kept)


def as_typed(*names: str) -> Callable[[], None]:
    """Return an `on_click` for a button, which writes what was just typed in these fields into the link.

    Without it, a click straight after typing still carries the link from before the typing.
    """

    def catch_up() -> None:
        for name in names:
            if (typed := st.session_state.get(f"link {name}")) is not None:
                write(name, typed)

    return catch_up


def _bound(name: str, value: object, resets: Sequence[str]) -> dict[str, Any]:
    """Return the arguments that tie a widget to the link. A change removes the names in `resets`."""
    key = f"link {name}"
    if st.session_state.get(key) != value:  # To set it anyway would wipe what is half typed.
        st.session_state[key] = value

    def changed() -> None:
        st.session_state["pinned"] = set()
        forget(*resets)
        chosen = st.session_state[key]
        forget(name) if chosen is None else write(name, chosen)

    return {"key": key, "on_change": changed}


def choice(
    label: str,
    name: str,
    options: Sequence[str],
    default: str | None = None,
    *,
    show: Callable[[str], str] = str,
    resets: Sequence[str] = (),
    buttons: bool = False,
    width: Any = "stretch",
) -> str:
    """Draw a choice among `options`, and return the chosen one.

    `buttons` lays them out side by side. Buttons read Markdown, so use them for our own words only.
    """
    value = read(name) if read(name) in options else default if default in options else options[0]
    bound = _bound(name, value, resets)
    if buttons:
        st.segmented_control(label, options, format_func=show, required=True, **bound)
    else:
        st.selectbox(page.plain(label), options, format_func=show, width=width, **bound)
    return str(value)


def number(label: str, name: str, default: int, stop: int, *, resets: Sequence[str] = ()) -> int:
    value = whole(name, default, stop)
    st.number_input(label, 0, stop - 1, width=170, **_bound(name, value, resets))
    return value


def words(
    label: str, name: str, hint: str = "", *, resets: Sequence[str] = (), width: Any = "stretch"
) -> str:
    st.text_input(page.plain(label), placeholder=hint, width=width, **_bound(name, read(name), resets))
    return read(name).strip()
