"""Turn the roles that the drawing code names into a theme's styles."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme as TextualTheme

from .themes import Theme

_FAINT = 0.6  # how far towards the background


class Palette:
    """A role is words: one colour, such as `loss` or `metric3`, and any of `bold`, `faint` and `reverse`.

    `bar` puts the surface colour behind the text.
    """

    def __init__(self, theme: Theme, *, no_color: bool) -> None:
        self._colors, self._no_color = theme.colors, no_color
        self._styles: dict[str, Style] = {}

    def style(self, role: str) -> Style:
        if role not in self._styles:
            self._styles[role] = self._build(role.split())
        return self._styles[role]

    def _build(self, words: list[str]) -> Style:
        bold, reverse = "bold" in words or None, "reverse" in words or None
        if self._no_color:
            return Style(
                bold=bold, reverse=reverse, dim=bool({"faint", "dim", "border"} & set(words)) or None
            )
        page = Color.parse(self._colors.background)
        front, back = Color.parse(self._colors.text), page
        for word in words:
            if word == "bar":
                back = Color.parse(self._colors.surface)
            elif word not in ("bold", "reverse", "faint"):
                front = self._color(word)
        if "faint" in words:
            front = front.blend(page, _FAINT)
        return Style(color=front.rich_color, bgcolor=back.rich_color, bold=bold, reverse=reverse)

    def _color(self, name: str) -> Color:
        if name.startswith("metric"):
            return Color.parse(
                self._colors.metrics[int(name.removeprefix("metric")) % len(self._colors.metrics)]
            )
        return Color.parse(getattr(self._colors, name))


def textual_theme(theme: Theme) -> TextualTheme:
    """For Textual's own widgets: inputs, lists, scroll bars and toasts."""
    colors = theme.colors
    return TextualTheme(
        name=f"podmon-{theme.name}",
        dark=theme.is_dark,
        primary=colors.accent,
        secondary=colors.loss,
        accent=colors.validation,
        foreground=colors.text,
        background=colors.background,
        surface=colors.surface,
        panel=colors.surface,
        success=colors.good,
        warning=colors.warning,
        error=colors.critical,
        variables={
            "border-blurred": colors.border,
            "scrollbar": colors.border,
            "scrollbar-background": colors.background,
            "scrollbar-corner-color": colors.background,
            "text-muted": colors.dim,
        },
    )
