"""A project with the duel's heroes and enemies in tables of its own."""

from support.exact_duel import ENEMIES, HEROES

TABLES = '[tables]\nheroes = "heroes.csv"\nenemies = "enemies.csv"\n'
ROSTER = (
    TABLES
    + '[[sweep]]\nmodel = "duel"\n[sweep.vary]\nhero = { table = "heroes" }\nenemy = { table = "enemies" }\n'
)


def write_duels(project, spec):
    for file, units in (("heroes.csv", HEROES), ("enemies.csv", ENEMIES)):
        lines = (",".join(map(str, (name, *numbers))) for name, numbers in units.items())
        project.write(file, "name,hp,hit,min,max\n" + "\n".join(lines) + "\n")
    return project.write("spec.toml", spec)
