"""Executes the example notebook in a real Jupyter kernel."""

import re
import sys
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples/notebook/boss_fight.ipynb"


def test_the_example_goes_from_a_function_to_a_chart_a_diff_and_a_tune(project, tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    # With no folders to search, the kernel is this Python's own, and not one that the user has installed.
    kernel = AsyncKernelManager(ip="127.0.0.1", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert kernel.kernel_spec.argv[0] in (sys.executable, "python")
    client = NotebookClient(notebook, kernel, timeout=900, startup_timeout=300)
    client.execute(cwd=str(project.folder), cleanup_kc=True)

    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = ["".join(each.get("data", {}).get("text/html", "") for each in cell.outputs) for cell in cells]
    _, run, frame, diff, replay, tune, gate = shown
    assert "<progress" in run and "<svg" in run and "1 of 3 cells is outside its band" in run
    # An escaped selector would drop the colours, without which a chart has no axes.
    assert "& {\n  color-scheme" in run and "&amp;" not in run.partition("</style>")[0]
    assert "<th>hero</th>" in frame and "<td>below</td>" in frame
    assert "BOSS_HP 40 -&gt; 44" in diff and "<svg" in diff and "2 changed, 1 same" in diff
    assert re.search(r"turn 1: hero \d+, boss (40|28)\n", replay)
    assert re.search(r"Set heroes.Witch.hp = 2\d \(now 18\)", tune)
    assert gate.count("<td>inside</td>") == 3
    last = project.store.run()
    assert (last.manifest.played, last.manifest.reused) in [(4000, 8000), (0, 12_000)]
