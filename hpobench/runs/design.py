"""The configurations that a recording trains."""

from scipy.stats import qmc

from hpobench.core.seeds import stream
from hpobench.core.space import Params, Space

_BLOCK = 1024
# A finite space counts as covered once this many blocks in a row bring nothing new.
_BARREN_BLOCKS = 8


def sobol_design(space: Space, seed: int, rows: int) -> list[Params]:
    """The first distinct points of a scrambled Sobol sequence, so a longer design extends a shorter one.

    It has fewer than `rows` points if the space has.
    """
    sequence = qmc.Sobol(len(space.axes), rng=stream(seed, "design"))
    design: dict[tuple, Params] = {}
    barren = 0
    while len(design) < rows and barren < _BARREN_BLOCKS:
        before = len(design)
        for params in map(space.from_unit, sequence.random(_BLOCK)):
            design.setdefault(tuple(params.items()), params)
        barren = barren + 1 if len(design) == before else 0
    return list(design.values())[:rows]
