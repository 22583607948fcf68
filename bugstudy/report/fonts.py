"""A small cut of the figures' font, for speed.

Matplotlib subsets a font anew for each PDF. With all of DejaVu Sans and its shaping tables,
that and the shaping take a third of a report's time.
"""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset  # type: ignore[import-untyped]
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_FAMILY = "DejaVu Sans"
_CHARACTERS = frozenset([*map(chr, range(32, 127)), *"\n×–…’"])


def use_lean_font(figure: Figure) -> None:
    """Give a figure the small font, unless any of its text needs another character or face."""
    for ax in figure.axes:
        # Tick labels get their text when asked for.
        ax.get_xticklabels()
        ax.get_yticklabels()
    texts = figure.findobj(Text)
    if all(map(_is_plain, texts)):
        for text in texts:
            text.get_fontproperties().set_file(_lean_font())


def _is_plain(text: Text) -> bool:
    face = (text.get_fontfamily()[0], text.get_fontweight(), text.get_fontstyle())
    return face == (_FAMILY, "normal", "normal") and _CHARACTERS.issuperset(text.get_text())


@cache
def _lean_font() -> Path:
    options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    folder = Path(tempfile.mkdtemp(prefix="bugstudy-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with subset.load_font(str(font_manager.findfont(_FAMILY)), options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(_CHARACTERS))
        cutter.subset(font)
        font.save(folder / "lean.ttf")
    return folder / "lean.ttf"
