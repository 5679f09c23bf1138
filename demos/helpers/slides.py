"""Write a slide or a thumbnail into one folder, and overwrite nothing. Faults are ValueErrors."""

import io
import itertools
import math
import re
from pathlib import Path

LONGEST_TITLE, LONGEST_TEXT, MOST_LINES = 200, 1200, 15
LARGEST_IMAGE, MOST_PIXELS = 20_000_000, 50_000_000


def slide(title: str, text: str) -> bytes:
    from pptx import Presentation  # Here, so that the server starts quickly.
    from pptx.enum.dml import MSO_THEME_COLOR
    from pptx.util import Inches, Pt

    if len(title) > LONGEST_TITLE or len(text) > LONGEST_TEXT or text.count("\n") >= MOST_LINES:
        raise ValueError(
            f"A slide holds a title of {LONGEST_TITLE} characters, and a text of "
            f"{LONGEST_TEXT} characters in {MOST_LINES} lines."
        )
    deck = Presentation()
    deck.slide_width, deck.slide_height = Inches(13.333), Inches(7.5)
    page = deck.slides.add_slide(deck.slide_layouts[0])
    boxes = ((title, 0.6, 1.8, 36), (text, 2.6, 4.4, 32))  # Top and height, and the largest type.
    for shape, (words, top, height, largest) in zip(page.placeholders, boxes, strict=True):
        shape.left, shape.top = Inches(0.9), Inches(top)
        shape.width, shape.height = Inches(11.5), Inches(height)
        shape.text = re.sub(r"[\0-\b\v-\x1f\x7f-\x9f]", lambda c: ascii(c[0])[1:-1], words)
        by_lines = 48 * height / (words.count("\n") + 1)
        by_area = 250 * math.sqrt(height / (len(words) + 1))
        for paragraph in shape.text_frame.paragraphs:
            paragraph.font.size = Pt(int(min(largest, by_lines, by_area)))
            paragraph.font.color.theme_color = MSO_THEME_COLOR.TEXT_1
    deck.save(data := io.BytesIO())
    return data.getvalue()


def thumbnail(folder: Path, name: str) -> bytes:
    from PIL import Image, ImageOps

    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if not path.is_relative_to(folder.resolve()):  # Lesson 03's sandbox.
            raise ValueError(f"{name} is refused: give a name inside the folder of images.")
        if not path.is_file() or path.stat().st_size > LARGEST_IMAGE:
            raise ValueError(f"{name} is not a file of at most {LARGEST_IMAGE:,} bytes.")
        with Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                raise ValueError(f"{name} has more than {MOST_PIXELS:,} pixels.")
            small = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{name} is not an image that can be read.") from error
    small.thumbnail((100, 100))
    small.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def save(data: bytes, folder: Path, stem: str, suffix: str) -> str:
    """Write under the first free name of slide.pptx, slide-2.pptx and so on, and give that name."""
    names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return next(name for name in names if create(folder / name, data))
    except OSError as error:
        raise ValueError(f"The output folder cannot be written: {error.strerror}.") from error


def create(path: Path, data: bytes) -> bool:
    try:
        with path.open("xb") as file:  # "x" fails on any existing name, a dangling link included.
            file.write(data)
    except FileExistsError:
        return False
    return True
