"""Okabe and Ito's colours, which stay distinct in the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW = "#56B4E9", "#CC79A7", "#F0E442"
GREY, INK, GRID = "#999999", "#222222", "#ECEEF0"

DARK = {"white": "#16181C", INK: "#E8EAED", GRID: "#30343A", GREY: "#80868B", BLUE: "#1F83C9"}
"""What takes a colour's place in the dark theme of a report."""

SERIES = (BLUE, ORANGE, GREEN, RED, SKY, PINK, INK, GREY)

DEPTHS = ("#FED778", "#FEA937", "#EF7818", "#CE4F03", "#9E3304")
"""For turns that are summarised more and more often."""

FILLS = {
    "base": ("Base", GREY),
    "head": ("Summary and files put back", ORANGE),
    "prompts": ("Prompts", GREEN),
    "responses": ("Responses", BLUE),
    "results": ("Tool results", SKY),
}

MARKS = {  # colour, Matplotlib's shape, Plotly's
    "AI summary": (INK, "v", "triangle-down"),
    "Session memory": (GREEN, "D", "diamond"),
    "By hand": (YELLOW, "s", "square"),
    "After a request too long": (PINK, "^", "triangle-up"),
    "During a break": (GREEN, ">", "triangle-right"),
    "Old results cleared": ("white", "o", "circle"),
    "Old rounds cut": (PINK, "P", "cross"),
    "Background summary": (YELLOW, "h", "hexagon"),
    "Failed compaction": (RED, "X", "x"),
    "Stall": (RED, "*", "star"),
}
