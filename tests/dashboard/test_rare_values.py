GAME = """
    def play(p, rng):
        return {"gold": 1 + 1000 * rng.chance(0.002) if rng.chance(0.5) else None}
"""
SPEC = 'trials = 5000\n[[sweep]]\nmodel = "game.py:play"\nband = { metric = "gold", low = 1.5, high = 9 }'


def test_the_pages_warn_of_jackpots_and_show_n(visit, project):
    project.write("game.py", GAME)
    project.write("spec.toml", SPEC)
    (row,) = project.run().rows()
    for view in ("balance", "cell"):
        text = visit(project, view).text
        assert "a few games carry the mean of gold" in text
        assert f"(n = {row['n']:,})" in text
