"""The models that each harness offers, with their windows, lines and list prices in December 2026, copied by hand."""

from typing import NamedTuple


class Prices(NamedTuple):
    """Dollars a million tokens. `write` is None where writes are not reported, and so are plain input."""

    plain: float
    read: float
    output: float
    write: float | None = None
    hour_write: float | None = None
    long_above: float = float("inf")
    """A longer request pays twice for its input, and half as much again for its output."""

    def cost(self, call, lifetime):
        write = self.hour_write if self.writes_for_an_hour(lifetime) else self.write or 0
        sent = call.plain * self.plain + call.write * write + call.read * self.read
        written = call.output * self.output
        return (2 * sent + 1.5 * written if call.context > self.long_above else sent + written) / 1e6

    def writes_for_an_hour(self, lifetime):
        return self.hour_write is not None and lifetime == 3600


class Offer(NamedTuple):
    """A model as one harness uses it with no settings. The provider is "" if the format names none."""

    provider: str
    model: str
    window: int
    line: int
    """The context past which the harness compacts."""
    prices: Prices
    lifetimes: tuple[int, ...]
    """The seconds for which its cache may live."""
    version: str = ""


OPUS_4 = Prices(5, 0.5, 25, 6.25, 10)
OPUS_5_5 = Prices(4, 0.2, 20, 5, 8)
SONNET_4 = Prices(3, 0.3, 15, 3.75, 6)
HAIKU_4 = Prices(1, 0.1, 5, 1.25, 2)
GPT_5_3 = Prices(1.75, 0.175, 14)
GPT_5_4 = Prices(2.5, 0.25, 15, long_above=272_000)
GPT_5_5 = Prices(5, 0.5, 30, long_above=272_000)
GPT_5_6 = Prices(5, 0.5, 30, 6.25, long_above=272_000)
GEMINI_PRO = Prices(2, 0.2, 12, long_above=200_000)
GEMINI_FLASH = Prices(0.5, 0.05, 3)

SHORT, EITHER, ANY = (300,), (300, 3600), (300, 600, 1800, 3600)

OFFERS = {
    "claude-code": (
        Offer("", "claude-opus-4-5-20251101", 200_000, 155_000, OPUS_4, SHORT, "2.0.76"),
        Offer("", "claude-sonnet-4-5-20250929", 200_000, 155_000, SONNET_4, SHORT, "2.1.20"),
        Offer("", "claude-haiku-4-5-20251001", 200_000, 167_000, HAIKU_4, EITHER, "2.1.100"),
        Offer("", "claude-opus-4-6", 200_000, 167_000, OPUS_4, EITHER, "2.1.100"),
        Offer("", "claude-opus-5-5", 1_000_000, 967_000, OPUS_5_5, EITHER, "2.1.290"),
        Offer("", "claude-sonnet-4-6", 200_000, 167_000, SONNET_4, SHORT, "2.1.358"),
        Offer("", "claude-opus-5-5", 400_000, 367_000, OPUS_5_5, SHORT, "2.1.358"),
    ),
    "codex": (
        Offer("openai", "gpt-5.4", 272_000, 244_800, GPT_5_4, ANY, "0.133.0"),
        Offer("openai", "gpt-5.5", 272_000, 244_800, GPT_5_5, ANY, "0.177.3"),
        Offer("openai", "gpt-5.6-sol", 272_000, 244_800, GPT_5_6, (1800, 3600), "0.177.3"),
        Offer("azure", "gpt-5.4", 272_000, 244_800, GPT_5_4, ANY, "0.177.3"),
    ),
    "gemini-cli": (
        Offer("", "gemini-3.1-pro-preview", 1_048_576, 524_288, GEMINI_PRO, ANY),
        Offer("", "gemini-3-flash-preview", 1_048_576, 524_288, GEMINI_FLASH, ANY),
    ),
    "opencode": (
        Offer("anthropic", "claude-opus-4-5", 200_000, 168_000, OPUS_4, SHORT, "1.19.5"),
        Offer("anthropic", "claude-sonnet-4-6", 1_000_000, 968_000, SONNET_4, SHORT, "1.19.5"),
        Offer("openai", "gpt-5.3-codex", 400_000, 252_000, GPT_5_3, ANY, "1.19.5"),
        Offer("github-copilot", "gpt-5.4", 400_000, 252_000, GPT_5_4, ANY, "1.19.5"),
        Offer("github-copilot", "claude-sonnet-4.6", 200_000, 148_000, SONNET_4, SHORT, "1.19.5"),
        Offer("openrouter", "anthropic/claude-sonnet-4.6", 1_000_000, 968_000, SONNET_4, SHORT, "1.19.5"),
    ),
    "pi": (
        Offer("anthropic", "claude-opus-4-5", 200_000, 183_616, OPUS_4, EITHER),
        Offer("anthropic", "claude-opus-5-5", 1_000_000, 983_616, OPUS_5_5, EITHER),
        Offer("openai", "gpt-5.6", 272_000, 255_616, GPT_5_6, (1800, 3600)),
        Offer("openai-codex", "gpt-5.5", 272_000, 255_616, GPT_5_5, ANY),
        Offer("github-copilot", "claude-haiku-4.5", 200_000, 183_616, HAIKU_4, SHORT),
    ),
    "atif": (  # its agent never compacts: a session ends at the line
        Offer("", "claude-opus-4-5", 200_000, 170_000, OPUS_4, SHORT),
        Offer("", "gpt-5.3-codex", 400_000, 250_000, GPT_5_3, ANY),
    ),
}
