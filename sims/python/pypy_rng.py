"""Gives PyPy the numbers of `Rng` from machine words. Whole numbers of 64 bits and more are slow there."""

from __future__ import annotations

from __pypy__.intop import int_add, int_mul, uint_rshift  # type: ignore[import-not-found]

from steelyard.sims.rng import GAMMA, MASK, Rng


def _signed(word: int) -> int:
    return int((word + 2**63 & MASK) - 2**63)


_GAMMA, _FIRST, _SECOND = map(_signed, (GAMMA, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))  # as in `mix`


class WordRng(Rng):
    """Keeps its state as a signed word, which `Rng`'s own arithmetic takes for the same state."""

    __slots__ = ()

    def below(self, n: int) -> int:
        if type(n) is int and 0 < n < 2**31:
            before, word = self._state, self._next_word()
            if not 0 <= int_mul(word, n) < n:  # Otherwise the draw may have to be rejected.
                return int(uint_rshift(word, 32) * n + ((word & 0xFFFFFFFF) * n >> 32) >> 32)
            self._state = before
        return super().below(n)

    def random(self) -> float:
        return float(uint_rshift(self._next_word(), 11) * 2.0**-53)

    def _next_word(self) -> int:
        state = self._state if self._state <= 2**63 - 1 else _signed(self._state)
        self._state = z = int_add(state, _GAMMA)
        z = int_mul(z ^ uint_rshift(z, 30), _FIRST)
        z = int_mul(z ^ uint_rshift(z, 27), _SECOND)
        return int(z ^ uint_rshift(z, 31))
