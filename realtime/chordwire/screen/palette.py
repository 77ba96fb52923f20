"""Colours for a dark stage. No state is told by colour alone."""

from rich.segment import Segment
from rich.style import Style

Row = list[Segment]

BACKGROUND = "#000000"
WHITE = "#ffffff"
GREY = "#a8a8a8"
SLATE = "#303030"
GREEN = "#5fd75f"
AMBER = "#ffaf00"
RED = "#d70000"
CYAN = "#00d7ff"
BLUE = "#005f87"

PLAIN = Style(color=GREY, bgcolor=BACKGROUND)
STRONG = PLAIN + Style(color=WHITE, bold=True)
FAINT = PLAIN + Style(color=SLATE)
GOOD = PLAIN + Style(color=GREEN, bold=True)
CAUTION = PLAIN + Style(color=AMBER, bold=True)
HOT = PLAIN + Style(color=RED)
ACCENT = PLAIN + Style(color=CYAN, bold=True)
ALARM = Style(color=WHITE, bgcolor=RED, bold=True)
LIT = Style(color=BACKGROUND, bgcolor=AMBER, bold=True)
