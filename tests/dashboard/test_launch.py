from steelyard.dashboard.data.launches import follow, specs_at
from support.pages import write_game
from support.project import wait_for


def ended(page):
    token = "".join(page.app.query_params["launch"])
    wait_for(lambda: not follow(token).alive)
    return token


def test_own_specs_are_found_and_other_files_are_not(project):
    write_game(project)
    project.write("balance/more.toml", "\ufeff[[sweep]]\n")
    project.write("pyproject.toml", "[project]\n")
    project.write(".hidden/spec.toml", "[[sweep]]\n")
    own, shipped = specs_at(project.folder)
    assert own == ["spec.toml", "balance/more.toml"] and "warden" in shipped


def test_a_bad_spec_is_a_message(visit, project):
    project.write("--bad.toml", '[[sweep]]\nmodel = "duell"\n')
    token = ended(visit(project, "launch").press("Start"))
    page = visit(project, "launch", launch=token)
    assert page.answer == "The run stopped without a result." and 'Did you mean "duel"' in page.text
    assert "not known" in visit(project, "launch", launch="../..").text


def test_a_run_is_followed_cancelled_and_resumed(visit, project):
    write_game(project)
    project.edit("spec.toml", "trials = 1000", "trials = 1_000_000_000\nprecision = 0.00001")
    page = visit(project, "launch").press("Start")
    try:
        wait_for(lambda: [run for run in project.store.runs() if run.manifest.parts])
        assert "Still running" in visit(project, "balance").text
        visit(project, "launch").press("Cancel")
        assert "is incomplete" in visit(project, "launch", launch=ended(page)).answer
        kept = len(project.store.run().manifest.parts)
        page = visit(project, "launch").press("Resume")
        wait_for(lambda: len(project.store.run().manifest.parts) > kept)
        assert "running" in visit(project, "runs").text
    finally:
        for run in project.store.runs():
            run.folder.write("cancel", b"")
        ended(page)
