"""The same sweep as a user would write it without Steelyard: peer_scripts.py TOOL GAMES_A_CELL.

Each tool gets one task a cell, which plays all its games in a tight loop and writes every row to Parquet.
That is the least work that any of them can be given.
"""

import itertools
import random
import sys
from pathlib import Path

HEROES = [(70, 4, 9), (80, 3, 7), (85, 3, 8)]
ENEMIES = [(9, 60, 1, 3), (18, 70, 2, 5), (40, 60, 3, 6), (54, 70, 3, 7)]
HERO_HP = [24, 28, 32, 36, 40]
CELLS = list(itertools.product(HEROES, ENEMIES, HERO_HP))


def play_cell(cell: int, games: int, folder: str) -> float:
    import pyarrow as pa
    import pyarrow.parquet as pq

    (hit, low, high), (enemy_hp, enemy_hit, enemy_low, enemy_high), hero_hp = CELLS[cell]
    roll, chance, enemy_chance = random.Random(cell).random, hit / 100, enemy_hit / 100
    span, enemy_span = high - low + 1, enemy_high - enemy_low + 1
    wins, turns, left = [], [], []
    for _ in range(games):
        hero, enemy, turn = hero_hp, enemy_hp, 0
        while hero > 0 and turn < 1000:
            turn += 1
            if roll() < chance:
                enemy -= low + int(roll() * span)
                if enemy <= 0:
                    break
            if roll() < enemy_chance:
                hero -= enemy_low + int(roll() * enemy_span)
        wins.append(enemy <= 0)
        turns.append(turn)
        left.append(hero if hero > 0 else 0)
    pq.write_table(pa.table({"win": wins, "turns": turns, "hero_hp_left": left}), f"{folder}/{cell}.parquet")
    return sum(wins) / games


def with_multiprocessing(games: int, folder: str) -> None:
    from multiprocessing import Pool

    with Pool(2) as pool:
        print(pool.starmap(play_cell, [(cell, games, folder) for cell in range(len(CELLS))], chunksize=1))


def with_tune(games: int, folder: str) -> None:
    from steelyard.workers.engines.ray.embedded import embedded_ray

    with embedded_ray(2):
        from ray import tune

        tuner = tune.Tuner(
            lambda config: {"win": play_cell(config["cell"], games, folder)},
            param_space={"cell": tune.grid_search(range(len(CELLS)))},
            tune_config=tune.TuneConfig(reuse_actors=True),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        )
        print([result.metrics["win"] for result in tuner.fit()])


if sys.argv[1:2] == ["mesa"]:  # Mesa's workers import this file, and look for the class in it
    import mesa

    class Cell(mesa.Model):
        def __init__(self, cell: int, games: int, rng: object = None) -> None:
            super().__init__()
            self.cell, self.games, self.datacollector = cell, games, mesa.DataCollector({"win": "win"})

        def step(self) -> None:
            self.win, self.running = play_cell(self.cell, self.games, "."), False
            self.datacollector.collect(self)


def with_mesa(games: int, folder: str) -> None:
    grid = {"cell": range(len(CELLS)), "games": games}
    print([row["win"] for row in mesa.batch_run(Cell, grid, number_processes=2, display_progress=False)])


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"](int(sys.argv[2]), str(Path.cwd()))
