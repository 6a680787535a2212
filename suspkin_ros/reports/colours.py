"""The colours of all plots and charts. Pages without a plot then need not load matplotlib."""

BLUE, ORANGE, GREEN, RED, PURPLE, GREY = COLOURS = (
    "#1f6fb2", "#e8871a", "#2e9e6b", "#d1342f", "#8557b5", "#6b7480",
)  # fmt: skip
INK, GRID = "#1c2430", "#e6e9ee"
CONE_COLOURS = {
    "blue": "#1f5fd6",
    "yellow": "#e8b800",
    "big_orange": "#c24a00",
    "orange": "#f59a4b",
    "unknown": "#999999",
}
