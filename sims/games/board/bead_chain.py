"""How fast and how long can the chain be before a player of a given pace and accuracy loses?

A chain of coloured beads is pushed along a track, and the game is lost when its front reaches the end. Time
moves the front on, and so does every bead added. Each shot puts a bead, of a colour that the chain still has,
into a gap; a miss puts it one gap to either side. A run of three or more that holds the new bead is removed.
If equal beads then meet and make three or more, they go too, and so on. An empty chain wins. In the opening
chain, a bead that would repeat its neighbour takes the next colour instead with the chance `repeat_swap`.
A shot flies `shot_distance` pixels, and the chain moves on meanwhile.

`random` aims at any gap. `greedy` aims where the fewest beads would be left, then where the new bead makes
the longest run, with ties at random. `preview` also sees the next bead, which is drawn one shot ahead, and
drawn again if its colour has left the chain. It aims where the fewest beads would be left after both shots,
and breaks ties as `greedy` chooses.

Left out: the shape of the track and lines of sight, new beads arriving, power-ups, and holding a spare shot.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer

TOLERANCE = 1e-9
MAX_WORK = 10**8
NO_BEAD = -1


class BeadChain(NamedTuple):
    beads: Annotated[int, Range(1, 10_000), "length of the opening chain"] = 6
    colors: Annotated[int, Range(1, 100), "colours of bead"] = 5
    repeat_swap: Annotated[float, Range(0, 1), "chance that an opening bead avoids a repeat"] = 0.6
    speed: Annotated[float, Range(0), "of the chain, in pixels a frame"] = 0.4
    fps: Annotated[float, Range(0), "frames a second"] = 60.0
    spacing: Annotated[float, Range(0), "pixels that a bead takes up"] = 30.0
    track: Annotated[float, Range(0), "length of the track, in pixels"] = 600.0
    seconds_per_shot: Annotated[float, Range(0), Assumption(), "the player's pace"] = 1.0
    miss_rate: Annotated[float, Range(0, 1), Assumption(), "chance of landing one gap off"] = 0.1
    max_shots: Annotated[int, Range(1, 100_000), "shots before the player gives up"] = 1000
    policy: Annotated[Literal["random", "greedy", "preview"], "how the bot picks a gap"] = "greedy"
    shot_distance: Annotated[float, Range(0), "pixels from the shooter to the chain"] = 0.0
    shot_speed: Annotated[float, Range(0.001), "of a shot, in pixels a frame"] = 8.0
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the chain is gone"]
    shots: Annotated[int, "beads fired"]
    removed: Annotated[int, "beads removed, fired ones included"]
    max_combo: Annotated[int, "most runs removed by one shot"]


def check(p: BeadChain) -> None:
    if p.policy == "preview" and p.max_shots * longest_chain(p) ** 2 > MAX_WORK:
        raise ValueError(
            f"planning two shots at a chain of up to {longest_chain(p)} beads could take too long. "
            f"Lower max_shots or track until shots x beads^2 is at most {MAX_WORK:,}"
        )
    if p.max_shots * longest_chain(p) > MAX_WORK:
        raise ValueError(
            f"{p.max_shots} shots at a chain of up to {longest_chain(p)} beads could take too long. "
            f"Lower max_shots or track until shots x beads is at most {MAX_WORK:,}"
        )


def prepare(p: BeadChain) -> np.ndarray:
    return string_beads(p, dealer(p.deal)) if p.deal else NOT_DEALT


@model(check=check, prepare=prepare)
def bead_chain(p: BeadChain, rng: Rng, dealt: np.ndarray = NOT_DEALT) -> Outcome:
    chain, length = dealt.copy() if p.deal else string_beads(p, rng), p.beads
    choices = np.zeros(max(len(chain) + 2, p.colors), np.int64)
    log(draw_chain, chain, length)

    creep = p.speed * p.shot_distance / p.shot_speed  # pixels that the chain moves while a shot flies
    upcoming = NO_BEAD
    shots = removed = max_combo = 0
    while length > 0 and shots < p.max_shots:
        # Time only moves the front on, so a chain that arrived after the last shot is caught here too.
        front = (
            p.speed * p.fps * ((shots + 1) * p.seconds_per_shot) + (shots + 1) * creep + p.spacing * length
        )
        if front >= p.track - TOLERANCE:
            log("lost: the chain reaches the end of the track")
            break
        shots += 1
        color = upcoming
        if not holds(chain, length, color):
            color = draw_color(chain, length, p.colors, choices, rng)
        if p.policy == "preview":
            upcoming = draw_color(chain, length, p.colors, choices, rng)
            log("the next bead has colour {}", upcoming)
            aim = best_of_two_shots(chain, length, color, upcoming, p.colors, rng)
        elif p.policy == "greedy":
            aim = best_gap(chain, length, color, choices, rng)
        else:
            aim = rng.below(length + 1)
        gap = aim
        if rng.chance(p.miss_rate):
            gap = min(max(aim + 2 * rng.below(2) - 1, 0), length)
        log("shot {}, front at {:.0f} px: colour {} into gap {}", shots, front, color, gap)
        if gap != aim:
            log("  a miss: the aim was gap {}", aim)
        left, right, _, combo = preview(chain, length, gap, color)
        length = shoot(chain, length, gap, color, left, right)
        if combo > 0:
            removed += right - left + 1
            max_combo = max(max_combo, combo)
            log("  {} removed, combo {}", right - left + 1, combo)
        log(draw_chain, chain, length)
    return Outcome(length == 0, shots, removed, max_combo)


def longest_chain(p: BeadChain) -> int:
    """Room for every bead that a game can hold at once."""
    longest = p.beads + p.max_shots
    if p.spacing * longest > p.track:
        return max(p.beads, int(p.track / p.spacing) + 1)
    return longest


def string_beads(p: BeadChain, rng: Rng) -> np.ndarray:
    """The opening chain, with room to grow."""
    chain = np.zeros(longest_chain(p), np.int64)
    for i in range(p.beads):
        chain[i] = rng.below(p.colors)
        if i > 0 and chain[i] == chain[i - 1] and rng.chance(p.repeat_swap):
            chain[i] = (chain[i] + 1) % p.colors
    return chain


def holds(chain: np.ndarray, length: int, color: int) -> bool:
    return color != NO_BEAD and any(chain[i] == color for i in range(length))


def draw_color(chain: np.ndarray, length: int, colors: int, present: np.ndarray, rng: Rng) -> int:
    """Any colour in the chain, however few beads have it. `present` is scratch space."""
    for color in range(colors):
        present[color] = 0
    for i in range(length):
        present[chain[i]] = 1
    while True:
        color = rng.below(colors)
        if present[color]:
            return color


def preview(chain: np.ndarray, length: int, gap: int, color: int) -> tuple[int, int, int, int]:
    """A shot would remove `chain[left:right]`. Returns those, the new bead's run, and the runs removed."""
    left, right = widen(chain, length, gap, gap, color)
    run = right - left + 1
    if run < 3:
        return gap, gap, run, 0
    combo = 1
    while left > 0 and right < length and chain[left - 1] == chain[right]:
        wider_left, wider_right = widen(chain, length, left, right, chain[right])
        if (left - wider_left) + (wider_right - right) < 3:
            break
        left, right = wider_left, wider_right
        combo += 1
    return left, right, run, combo


def shoot(chain: np.ndarray, length: int, gap: int, color: int, left: int, right: int) -> int:
    """Remove `chain[left:right]` or, if that is empty, put the bead in. Returns the new length."""
    if left == right:
        for i in range(length, gap, -1):
            chain[i] = chain[i - 1]
        chain[gap] = color
        return length + 1
    for i in range(right, length):
        chain[left + i - right] = chain[i]
    return length - (right - left)


def widen(chain: np.ndarray, length: int, left: int, right: int, color: int) -> tuple[int, int]:
    """Stretch `chain[left:right]` over the beads of `color` on both sides."""
    while left > 0 and chain[left - 1] == color:
        left -= 1
    while right < length and chain[right] == color:
        right += 1
    return left, right


def best_gap(chain: np.ndarray, length: int, color: int, tied: np.ndarray, rng: Rng) -> int:
    """The greedy aim. `tied` is scratch space."""
    best = value = ties = 0
    for gap in range(length + 1):
        if gap == 0 or chain[gap - 1] != color:  # every gap along one run of the colour does the same
            left, right, run, _ = preview(chain, length, gap, color)
            value = (right - left) * (length + 2) + run
        if value > best:
            best, ties = value, 0
        if value == best:
            tied[ties] = gap
            ties += 1
    return tied[rng.below(ties)]


def best_of_two_shots(
    chain: np.ndarray, length: int, color: int, upcoming: int, colors: int, rng: Rng
) -> int:
    """The aim of `preview`. A next bead that must be drawn again counts as the mean of what it may be."""
    after = np.empty(length + 1, np.int64)
    aim = ties = 0
    best = (length + 3.0, 0, 0)
    for gap in range(length + 1):
        for i in range(length):
            after[i] = chain[i]
        left, right, run, _ = preview(chain, length, gap, color)
        beads = shoot(after, length, gap, color, left, right)
        stays = holds(after, beads, upcoming)
        total = cases = 0
        for second in range(colors):
            if second == upcoming if stays else holds(after, beads, second):
                total, cases = total + fewest_left(after, beads, second), cases + 1
        cost = (total / max(cases, 1), beads, -run)
        if cost <= best:
            best, ties = cost, ties + 1 if cost == best else 1
            if rng.below(ties) == 0:
                aim = gap
    return aim


def fewest_left(chain: np.ndarray, length: int, color: int) -> int:
    """The beads that the best shot of this colour would leave."""
    fewest = length + 1
    for gap in range(length):
        left, right, _, combo = preview(chain, length, gap, color)
        if combo > 0:
            fewest = min(fewest, length - (right - left))
    return fewest


def draw_chain(chain: np.ndarray, length: int) -> str:
    return "  " + " ".join(map(str, chain[:length])) if length else "won: the chain is gone"
