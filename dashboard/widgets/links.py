"""A view's state lives in its link. Widgets here read it from there and write it back.

The link decides what a widget shows, and a widget changes the link only through `catch_up`.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from steelyard.core.errors import InputError
from steelyard.dashboard.widgets import page


def url(view: str, **state: object) -> str:
    return f"{view}?{urlencode(_texts(state))}"


def go(view: str, **state: object) -> None:
    """Open another view, in one step of the browser's history.

    `st.switch_page` takes two. The first gives this view the other's link, and Back would lead there.
    """
    step = f"history.pushState(null, '', {json.dumps(url(view, **state))});"
    st.html(
        f"<script>{step} dispatchEvent(new PopStateEvent('popstate'));</script>", unsafe_allow_javascript=True
    )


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


def typed_whole(name: str, label: str, least: int | None = None) -> int | None:
    """Return the whole number in a field that `words` has drawn, or None if the field is empty."""
    written = read(name).strip()
    if not written:
        return None
    if re.fullmatch(r"-?\d{1,18}|\d{1,3}([,_ ]\d{3}){1,5}", written):
        number = int(re.sub("[,_ ]", "", written))
        if least is None or number >= least:
            return number
    bound = "" if least is None else f" of at least {least:,}"
    raise InputError(f'{label} is "{written}". Write a whole number{bound}, or leave it empty.')


def write(values: Mapping[str, object], without: Sequence[str] = ()) -> None:
    """Set some names of the link and remove others, in one step of the browser's history."""
    link = st.query_params.to_dict()
    if (changed := _without(link, without) | _texts(values)) != link:
        _store(changed)


def _without(link: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """Return the link without these names. A name that ends in a dot stands for all that start with it."""
    prefixes = tuple(name for name in names if name.endswith("."))
    return {
        name: value for name, value in link.items() if name not in names and not name.startswith(prefixes)
    }


def _store(link: dict[str, str]) -> None:
    st.session_state["last link"] = link
    st.query_params.from_dict(link)


def arrive(view: str) -> None:
    """Start a draw of the page. If the visitor has come from another view, clear what that one left."""
    if st.session_state.get("view") != view:
        st.session_state["view"], st.session_state["widgets"] = view, {}
        # The last view's widgets share these keys, and would pass for this one's having been set already.
        for key in [key for key in st.session_state if str(key).startswith("link ")]:
            del st.session_state[key]
    st.session_state["last link"] = st.query_params.to_dict()
    st.session_state["top of the page"] = st.container()


def catch_up() -> None:
    """Write into the link all that the visitor has changed in the widgets. It is their callback.

    A click that follows another quickly still carries the link from before both. So this starts from the
    link as the server last knew it, and looks at every widget and not only at the one that was clicked.
    """
    link, widgets = st.session_state["last link"], dict(st.session_state["widgets"])
    for name, (drawn, resets) in widgets.items():
        value = st.session_state.get(f"link {name}", drawn)
        if value != drawn:
            link = _without(link, resets) | _texts({name: value})
            widgets[name] = value, resets
    _store(link)
    st.session_state["widgets"] = widgets


def _bound(name: str, value: object, resets: Sequence[str]) -> str:
    """Tie a widget to the link, and return its key. A change removes the names in `resets`.

    The widget must also have `value` as its default. The browser loads each kind of widget when it first
    needs it. One that loads after a second draw starts from its default, and reports that as a change.
    """
    key = f"link {name}"
    if st.session_state.get(key) != value:  # To set it anyway would wipe what is half typed.
        st.session_state[key] = value
    st.session_state["widgets"][name] = value, resets
    return key


def pressed(label: str, **style: Any) -> bool:
    """Draw a button that acts on what the widgets hold, even on what was typed a moment before the click.

    Streamlit forgets a click if an earlier draw ends meanwhile, so the click is kept until it is seen here.
    """

    def note_click() -> None:
        st.session_state["link clicked"] = label
        catch_up()

    st.button(label, on_click=note_click, **style)
    if st.session_state.get("link clicked") != label:
        return False
    del st.session_state["link clicked"]
    return True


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
    """Draw a choice among `options`, and return the chosen one. If the link names another, the page says so.

    `buttons` lays them out side by side. Buttons read Markdown, so use them for our own words only.
    """
    linked = st.query_params.get(name)
    value = str(linked if linked in options else default if default in options else options[0])
    if linked and linked != value:
        with st.session_state["top of the page"]:
            page.note(f'There is no {name} "{linked[:100]}" here, so this shows "{show(value)}".', "unsure")
    bound: dict[str, Any] = {"key": _bound(name, value, resets), "on_change": catch_up, "format_func": show}
    if buttons:
        st.segmented_control(label, options, default=value, required=True, **bound)
    else:
        st.selectbox(page.plain(label), options, options.index(value), width=width, **bound)
    return value


def page_number(name: str, pages: int, label: str = "Page", resets: Sequence[str] = ()) -> int:
    """Offer the pages if there are several, and return the chosen one, counting from 0."""
    if pages < 2:
        return 0
    numbers = [str(number + 1) for number in range(pages)]
    return int(choice(label, name, numbers, show=lambda n: f"{n} of {pages:,}", resets=resets, width=140)) - 1


def number(label: str, name: str, default: int, stop: int, *, resets: Sequence[str] = ()) -> int:
    value = whole(name, default, stop)
    st.number_input(label, 0, stop - 1, value, width=170, key=_bound(name, value, resets), on_change=catch_up)
    return value


def words(
    label: str, name: str, hint: str = "", *, resets: Sequence[str] = (), width: Any = "stretch"
) -> str:
    key = _bound(name, read(name), resets)
    st.text_input(page.plain(label), read(name), placeholder=hint, width=width, key=key, on_change=catch_up)
    return read(name).strip()


def submitted_text(label: str, name: str, default: str, submit: str) -> tuple[str, bool]:
    """Draw a box of several lines with a button. Return its text, and whether that was just submitted."""
    text = read(name, default)
    with st.form(name, border=False):
        st.text_area(label, text, height=130, key=_bound(name, text, ()))
        return text, st.form_submit_button(submit, type="primary", on_click=catch_up)
