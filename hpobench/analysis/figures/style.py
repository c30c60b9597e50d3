"""One look for every figure, and one style for each method."""

import io
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

WIDTH = 9.0

# Okabe and Ito's palette without its yellow, which is faint on white, and with Paul Tol's wine and indigo.
BLACK, BLUE, ORANGE, GREEN, VERMILION = "#000000", "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, WINE, INDIGO, GREY = "#CC79A7", "#56B4E9", "#882255", "#332288", "#999999"

STATUS_COLOURS = {"finished": BLUE, "pruned": GREY, "cut": GREEN, "diverged": VERMILION, "failed": PURPLE}

_SOLID, _DASHED, _DOTTED, _DASH_DOT = "-", "--", ":", "-."
_LONGEST_LABEL = 48


class Style(NamedTuple):
    """Colour is never the only difference between two methods."""

    color: str
    linestyle: str
    marker: str

    def line(self, **changes: str) -> dict[str, Any]:
        return self._asdict() | {"markersize": 4.5, "linewidth": 1.5} | changes


Styles = Mapping[str, Style]

_SHIPPED = {
    "random": Style(BLACK, _DASHED, "o"),
    "asha": Style(BLUE, _SOLID, "s"),
    "bayesopt": Style(ORANGE, _DASHED, "^"),
    "bayesopt_asha": Style(VERMILION, _SOLID, "v"),
    "bohb": Style(GREEN, _DASH_DOT, "D"),
    "pbt": Style(PURPLE, _SOLID, "P"),
    "sha": Style(INDIGO, _DASH_DOT, "<"),
    "hyperband": Style(SKY, _DASH_DOT, ">"),
    "tpe": Style(SKY, _DASHED, "X"),
    "tpe_asha": Style(SKY, _SOLID, "p"),
    "cmaes": Style(INDIGO, _DASHED, "h"),
    "pso": Style(INDIGO, _DOTTED, "*"),
    "grid": Style(GREY, _DASH_DOT, "d"),
    "thaw": Style(WINE, _SOLID, "*"),
    "cqr_asha": Style(SKY, _DOTTED, "o"),
    "blendsearch": Style(GREY, _DASHED, "X"),
    "tnp": Style(VERMILION, _SOLID, "*"),
    "cnp": Style(VERMILION, _DOTTED, "X"),
    "gp": Style(ORANGE, _DOTTED, "s"),
    "gp_li": Style(ORANGE, _SOLID, "D"),
    "rgpe": Style(SKY, _DASHED, "v"),
    "rgpe_li": Style(SKY, _SOLID, "^"),
    "rgpe_taf": Style(BLUE, _SOLID, "P"),
    "mtgp": Style(GREEN, _DASHED, "<"),
    "efficient": Style(PURPLE, _DASHED, ">"),
    "smac": Style(GREY, _DOTTED, "p"),
    "dngo": Style(WINE, _DOTTED, "h"),
    "bohamiann": Style(INDIGO, _DOTTED, "d"),
}


def styles_for(labels: Iterable[str]) -> Styles:
    """A shipped method has its own style in every report. Any other label keeps one within this report."""
    colours = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, WINE, INDIGO, GREY)
    lines, markers = (_SOLID, _DASHED, _DASH_DOT, _DOTTED), "osD^vPX<>ph"
    labels = list(labels)
    taken = {_SHIPPED[label].color for label in labels if label in _SHIPPED}
    # The three lengths share no factor, so a style comes round again only after all the others.
    cycles = map(itertools.cycle, (sorted(colours, key=taken.__contains__), lines, markers))
    spare = (
        style._replace(marker="8") if style in _SHIPPED.values() else style for style in map(Style, *cycles)
    )
    return {label: _SHIPPED.get(label) or next(spare) for label in labels}


@contextmanager
def drawing() -> Iterator[None]:
    """Figures are made and saved inside this, so that neither a label nor a matplotlibrc changes them."""
    settings = {
        "text.parse_math": False,
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "legend.handlelength": 3,
        "figure.constrained_layout.use": True,
        # TrueType, since publishers refuse Type 3.
        "pdf.fonttype": 42,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def saved(figure: Figure, kind: str) -> bytes:
    """`png` or `pdf`, with no date or version in it."""
    content = io.BytesIO()
    metadata = ("Software",) if kind == "png" else ("CreationDate", "Creator", "Producer")
    figure.savefig(content, format=kind, dpi=130, metadata=dict.fromkeys(metadata))
    # The layout is settled now, and working it out is most of what saving costs.
    figure.set_layout_engine("none")
    return content.getvalue()


def short(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


def add_legend(
    figure: Figure, methods: Sequence[str], styles: Styles, more: Mapping[str, Line2D] = {}
) -> None:
    """Under the figure, which grows to make room for it."""
    entries = [(m, Line2D([], [], **styles[m].line())) for m in methods] + list(more.items())
    labels = [short(label) for label, _ in entries]
    fitting = max(1, int(figure.get_figwidth() / (0.75 + 0.07 * max(map(len, labels)))))
    rows = -(-len(labels) // fitting)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
    handles = [handle for _, handle in entries]
    figure.legend(handles, labels, loc="outside lower center", ncols=-(-len(labels) // rows))


def name_rows(axes: Any, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), [short(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(True, axis="x")


def plain_log_ticks(axis: Axis, most: int = 6) -> None:
    """Matplotlib's own labels for a log scale are mathtext, which is off."""
    low, high = axis.get_view_interval()
    decades = np.log10(high / low)
    if decades < 0.7:
        axis.set_major_locator(ticker.MaxNLocator(most + 1, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if 3 * decades < most + 1 else (1,), numticks=most)
        )
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def time_label(clock: str) -> str:
    return "Wall-clock time (s)" if clock == "wall" else "Virtual wall-clock time (s)"
