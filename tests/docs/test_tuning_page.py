from support.docs import follow


def test_the_page_on_tuning_shows_what_the_commands_print(project):
    assert len(follow("tuning.md", project.folder)) == 4
