"""Tools that write a slide or a thumbnail. They stay in one folder and overwrite nothing."""

import io
import itertools
import math
from dataclasses import dataclass
from pathlib import Path

from ladder.errors import ToolFailure
from ladder.finished.tools.files import confine, read_bytes
from ladder.text import printable

LONGEST_TITLE, LONGEST_TEXT = 200, 1200
LARGEST_IMAGE, MOST_PIXELS = 20_000_000, 50_000_000


@dataclass
class Documents:
    images: Path  # Read from here...
    output: Path  # ...and written here.

    def create_slide(self, title: str, text: str) -> str:
        """Write a one-slide PowerPoint file, and give its name."""
        from pptx import Presentation
        from pptx.enum.dml import MSO_THEME_COLOR
        from pptx.util import Inches, Pt

        if len(title) > LONGEST_TITLE or len(text) > LONGEST_TEXT or text.count("\n") > 14:
            raise ToolFailure(
                f"A slide holds a title of {LONGEST_TITLE} characters, and a text of "
                f"{LONGEST_TEXT} characters in 15 lines."
            )
        deck = Presentation()
        deck.slide_width, deck.slide_height = Inches(13.333), Inches(7.5)
        slide = deck.slides.add_slide(deck.slide_layouts[0])
        boxes = ((title, 0.6, 1.8, 36), (text, 2.6, 4.4, 32))  # Top and height, largest type.
        for shape, (words, top, height, largest) in zip(slide.placeholders, boxes, strict=True):
            shape.left, shape.top = Inches(0.9), Inches(top)
            shape.width, shape.height = Inches(11.5), Inches(height)
            shape.text = printable(words)
            fits = min(
                height * 48 / (words.count("\n") + 1), 250 * math.sqrt(height / (len(words) + 1))
            )
            for paragraph in shape.text_frame.paragraphs:
                paragraph.font.size = Pt(int(min(largest, fits)))
                paragraph.font.color.theme_color = MSO_THEME_COLOR.TEXT_1
        deck.save(data := io.BytesIO())
        return self._save("slide", ".pptx", data.getvalue())

    def create_thumbnail(self, filename: str) -> str:
        """Write a copy of an image, at most 100 pixels a side, and give its name."""
        from PIL import Image, ImageOps

        source = confine(self.images, filename)
        try:
            with Image.open(io.BytesIO(read_bytes(source, LARGEST_IMAGE))) as image:
                if image.width * image.height > MOST_PIXELS:
                    raise ToolFailure(f"{filename} has more than {MOST_PIXELS:,} pixels.")
                small = ImageOps.exif_transpose(image).convert("RGBA")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise ToolFailure(f"{filename} is not an image that can be read.") from error
        small.thumbnail((100, 100))
        small.save(data := io.BytesIO(), "PNG")
        return self._save(f"{source.stem}-thumbnail", ".png", data.getvalue())

    def _save(self, stem: str, suffix: str, data: bytes) -> str:
        try:
            self.output.mkdir(parents=True, exist_ok=True)
            names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
            return next(name for name in names if _create(self.output / name, data))
        except OSError as error:
            raise ToolFailure(f"The output folder cannot be written: {error.strerror}.") from error


def _create(path: Path, data: bytes) -> bool:
    try:
        with path.open("xb") as file:  # "x" fails on any existing name, a dangling link included.
            file.write(data)
    except FileExistsError:
        return False
    return True
