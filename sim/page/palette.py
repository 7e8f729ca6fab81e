"""Okabe and Ito's colours, which stay distinct in the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW = "#56B4E9", "#CC79A7", "#F0E442"
GREY, INK, GRID, PAPER = "#999999", "#222222", "#ECEEF0", "white"

BY_NAME = {
    "blue": BLUE,
    "orange": ORANGE,
    "green": GREEN,
    "red": RED,
    "sky": SKY,
    "pink": PINK,
    "yellow": YELLOW,
    "grey": GREY,
    "ink": INK,
    "white": PAPER,
}
"""For a mechanism, which names the colour of its mark without importing this."""

DARK = {PAPER: "#16181C", INK: "#E8EAED", GRID: "#30343A", GREY: "#80868B", BLUE: "#1F83C9"}
"""What takes a colour's place in the dark theme of a report."""

SERIES = (BLUE, ORANGE, GREEN, RED, SKY, PINK, INK, GREY)
"""For several lines in one chart, in this order."""

DEPTHS = ("#FED778", "#FEA937", "#EF7818", "#CE4F03", "#9E3304")
"""For turns that are summarised more and more often."""
