import sys

import pytest

from support.pages import Page


@pytest.fixture
def visit(monkeypatch):
    """Return a function that draws a view of a project's dashboard, as its link would."""
    # Streamlit's test runner would search all installed packages for components, anew for every page.
    manager = "streamlit.components.v2.component_manager.BidiComponentManager"
    monkeypatch.setattr(f"{manager}.discover_and_register_components", lambda *_, **__: None)

    def visit(project, view, *, allow_code=True, **link):
        monkeypatch.chdir(project.folder)
        monkeypatch.setattr(sys, "argv", ["app.py", *["--allow-code"] * allow_code])
        return Page(view, link)

    return visit
