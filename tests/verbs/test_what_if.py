import pytest

from steelyard.sims.params import Param
from steelyard.verbs.what_if import Adjustable, what_if
from support.pages import write_game


@pytest.mark.parametrize(
    ("now", "typed", "meant"),
    [
        ("85%", "80", "80%"),
        ("85%", "80%", "80%"),
        ("85%", "0.8", "80%"),
        ("2%", "1", "1%"),
        ("85%", "0", "0"),
        ("85%", '[70, "75%", 0.8]', '["70%", "75%", "80%"]'),
        ("85%", "many", "many"),
        ("0.85", "80", "80"),
    ],
)
def test_a_number_is_read_in_the_unit_that_is_shown(now, typed, meant):
    assert Adjustable(Param("hit", "float"), now, [], False).meant(typed) == meant


def test_a_change_that_was_begun_is_finished_and_not_played_again(project):
    write_game(project)
    base, options = project.run(workers=1), {"engine": "local", "store": project.store_path}
    first = what_if(base, {"luck": "5"}, **options)
    first.folder.remove(first.manifest.parts[0].name)
    again = what_if(base, {"luck": "5"}, **options)
    assert (again.id, again.status) == (first.id, "complete")
    assert what_if(base, {"luck": "6"}, **options).id != first.id
