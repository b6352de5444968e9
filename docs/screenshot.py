"""Photograph a command in tmux: PYTHONPATH=benchmarks python docs/screenshot.py OUT.png [COMMAND]

The default is the README's picture of `podmon demo`. Needs tmux, the DejaVu fonts, pillow and pyte.
"""

import sys
import time

import pyte
from PIL import Image, ImageDraw, ImageFont

from terminal import PODMON, Terminal

SIZE = (150, 40)
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 12, 23, 20, 12
SCALE = 2  # drawn larger, then reduced, for smooth dots
WAIT = 100  # seconds, so that the GPU history fills
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def render(text: str, size: tuple[int, int]) -> Image.Image:
    screen = pyte.Screen(*size)
    pyte.Stream(screen).feed(text.rstrip("\n").replace("\n", "\r\n"))
    fonts = [ImageFont.truetype(f"DejaVuSansMono{kind}.ttf", FONT_SIZE * SCALE) for kind in ("", "-Bold")]
    width, height, margin = CELL_WIDTH * SCALE, CELL_HEIGHT * SCALE, MARGIN * SCALE
    page = screen.buffer[0][0].bg
    image = Image.new("RGB", (size[0] * width + 2 * margin, size[1] * height + 2 * margin), f"#{page}")
    pen = ImageDraw.Draw(image)
    for row in range(size[1]):
        for column in range(size[0]):
            cell, x, y = screen.buffer[row][column], margin + column * width, margin + row * height
            colors = [f"#{page if name == 'default' else name}" for name in (cell.fg, cell.bg)]
            front, back = reversed(colors) if cell.reverse else colors
            pen.rectangle((x, y, x + width, y + height), back)
            if "\u2800" <= cell.data <= "\u28ff":  # the font has no braille
                for bit, (across, down) in enumerate(BRAILLE_DOTS):
                    if ord(cell.data) >> bit & 1:
                        pen.circle(
                            (x + width * (across + 0.5) / 2, y + height * (down + 0.5) / 4), width / 6, front
                        )
            elif "▁" <= cell.data <= "█":
                pen.rectangle((x, y + height * (ord("█") - ord(cell.data)) / 8, x + width, y + height), front)
            else:
                pen.text((x, y), cell.data, front, fonts[cell.bold])
    return image.reduce(SCALE)


def main() -> None:
    command = " ".join(sys.argv[2:]) or f"{PODMON} demo"
    with Terminal(f"COLORTERM=truecolor {command}", SIZE) as terminal:
        time.sleep(WAIT)
        text = terminal.run("capture-pane", "-p", "-e", "-N")
    render(text, SIZE).save(sys.argv[1], optimize=True)


if __name__ == "__main__":
    main()
