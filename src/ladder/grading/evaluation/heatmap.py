"""The lesson by capability heat map, as SVG."""

from html import escape

from ladder.grading.evaluation.report import axes
from ladder.grading.evaluation.results import Results
from ladder.text import printable

LEFT, TOP, WIDTH, HEIGHT = 48, 76, 42, 26
PALE, DARK = (247, 251, 255), (8, 69, 148)


def heatmap(results: Results) -> str:
    cells, (lessons, capabilities) = results.cells(), axes(results)
    width = max(LEFT + WIDTH * len(capabilities) + 14, 440)
    height = TOP + HEIGHT * len(lessons) + 34
    parts = [
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        _text(14, 26, f"Probes passed by {results.model}", 'font-size="16" font-weight="600"'),
        _text(14, 44, "Darker is a higher share. A blank has no probes.", 'fill="#596579"'),
        _text(14, height - 12, "@3 is a proxy: requests in other languages.", 'fill="#596579"'),
    ]
    for row, lesson in enumerate(lessons):
        parts.append(_text(14, TOP + HEIGHT * row + 17, lesson))
    for column, capability in enumerate(capabilities):
        x = LEFT + WIDTH * column
        parts.append(_text(x + WIDTH // 2, TOP - 8, capability, 'text-anchor="middle"'))
        for row, lesson in enumerate(lessons):
            if tally := cells.get(f"{lesson} {capability}"):
                y, share = TOP + HEIGHT * row, tally.passed / tally.n
                mixed = (round(a + (b - a) * share) for a, b in zip(PALE, DARK, strict=True))
                parts.append(
                    f'<rect x="{x + 1}" y="{y + 1}" width="{WIDTH - 2}" height="{HEIGHT - 2}" '
                    f'rx="3" fill="#{bytes(mixed).hex()}" stroke="#c9d3e0"/>'
                )
                ink = f'text-anchor="middle" fill="{"#fff" if share > 0.73 else "#000"}"'
                parts.append(_text(x + WIDTH // 2, y + 17, str(tally), ink))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(printable(words))}</text>'
