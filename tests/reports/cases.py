"""The commands whose reports are tested, and ways to look at a page."""

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 844}
FEW = ("--runs", 16, "--turns", 30, "--jobs", 1, "--seed", 7)
SCENARIO = "heavy_coding_200k"
STALLING = (
    "--set",
    "policy.auto_compact=off",
    "--set",
    "policy.manual_compact=off",
    "--set",
    "policy.reactive_compact=off",
)
HOSTILE = ("<script>", "</script>", "[bold]", "$x^$", "<b>x</b>", "%{y}", "{{ 7*7 }}", "<!--", "&lt;")
COMMANDS = {
    "run": ("run", SCENARIO, *FEW),
    "compare": ("compare", SCENARIO, "light_chat", *FEW),
    "sweep": ("sweep", SCENARIO, "--vary", "window=60K,200K,300K", "--metric", "cost_usd", *FEW),
    "tune": (
        *("tune", SCENARIO, "--vary", "policy.autocompact_buffer=10K:40K", "--maximize", "cycle_turns"),
        *("--require", "overflow_rate<=30%", "--max-runs", 32, *FEW),
    ),
    "advise": ("advise", "my-secret-project", "--since", "2000-01-01", "--seed", 7),
    "team": (
        *("team", SCENARIO, "--people", 2, "--days", 1, "--set", "limits.input=200K", "--engine", "simpy"),
        *("--runs", 19, "--turns", 2, "--jobs", 1, "--seed", 7),
    ),
    "sweep of three keys": (
        *("sweep", SCENARIO, "--vary", "cache.ttl=5m,1h", "--vary", "window=150K:300K", "--metric", "cost_usd", *FEW),
        *("--vary", "workload.tokens_per_turn={mean: 9K, cv: 1},20K"),
    ),
    "tune with no winner": (
        *("tune", SCENARIO, "--vary", "policy.autocompact_buffer=10K,20K", "--vary", "policy.result_cap=off,5K"),
        *("--require", "cost_usd<=0.01", *FEW),
    ),
    "one run that stalls": ("run", SCENARIO, *STALLING, "--runs", 1),
    "run that stalls at its last event": ("run", "workday", "--window", "100K", "--runs", 10, "--seed", 1, "--jobs", 1),
    "run with no room": ("run", SCENARIO, "--set", "base=300K", *FEW),
}  # fmt: skip


def set_theme(page, theme):
    """Change the reader's theme, and wait for every chart to follow."""
    page.emulate_media(color_scheme=theme)
    page.wait_for_function(
        """isDark => [...document.querySelectorAll(".chart")].every(
            (chart) => (chart.layout.paper_bgcolor !== "white") === isDark)""",
        arg=theme == "dark",
    )


def drawing(page):
    """The outlines and places of all that is drawn."""
    return page.eval_on_selector_all(
        ".chart .trace path, .chart .shapelayer path",
        "paths => paths.map(path => path.getAttribute('d') + path.getAttribute('transform'))",
    )


def hover(page, mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(".hovertext")
