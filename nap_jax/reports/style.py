"""What all figures share. The colours stay apart under the common kinds of colour blindness."""

import io
from typing import Any

from matplotlib.figure import Figure

STAGE_COLOURS = ("#E69F00", "#56B4E9", "#0072B2", "#1B1464", "#CC79A7")
"""Okabe and Ito's, and a navy for N3: the deeper the sleep, the darker the blue."""
INK, BLUE, ALERT, PALE_ALERT, GREY = "#222222", "#0072B2", "#D55E00", "#F5C9A8", "#DDDDDD"
LONGEST_LABEL = 22


class Plot(Figure):
    """A Matplotlib figure that lays itself out, and shows in a notebook without pyplot."""

    def __init__(self, figsize: tuple[float, float], **options: Any) -> None:
        super().__init__(figsize, **{"layout": "constrained", **options})

    def png(self, dpi: int = 100) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=dpi, metadata={"Software": None})
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


def label(name: str, longest: int = LONGEST_LABEL) -> str:
    """A user's name for something: never read as mathtext, and too short to crowd out the plot."""
    short = name if len(name) <= longest else f"{name[: longest - 1]}…"
    return short.replace("$", r"\$")
