"""A run as a timeline in HTML: no scripts, nothing fetched, and every text escaped."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

from ladder.run import Event
from ladder.text import printable

STYLE = """
.ladder-run{font:14px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;padding:12px 16px}
.ladder-run .row{display:grid;grid-template-columns:9.5em minmax(0,1fr) auto;gap:12px;
padding:5px 10px;margin:0 0 3px;border-left:4px solid var(--c,#98a2b3);background:#f7f8fa}
.ladder-run b{color:var(--c,#475467)}
.ladder-run .text{font:13px/1.5 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere}
.ladder-run small,.ladder-run summary{color:#596579}
.ladder-run summary{cursor:pointer}
.ladder-run .sent{--c:#175cd3}.ladder-run .proposed{--c:#9a2fb8}.ladder-run .checked{--c:#067647}
.ladder-run .refused,.ladder-run .failed{--c:#b42318}
.ladder-run .returned{--c:#0e7090}.ladder-run .notice{--c:#b54708}
.ladder-run .ended{--c:#1c2430;background:#e9edf3}
@media(max-width:560px){.ladder-run .row{grid-template-columns:minmax(0,1fr);gap:2px}}
""".replace("\n", "")


def timeline(banner: str, events: Sequence[Event]) -> str:
    """A fragment for a notebook or a page."""
    replies = [event for event in events if event.kind == "received"]
    totals = (
        f"Model calls: {len(replies)}. Tokens: {sum(event.tokens for event in replies)}. "
        f"Model time: {sum(event.seconds for event in replies):.1f} s."
    )
    rows = "\n".join(map(_row, _merged(events)))
    return (
        f'<style>{STYLE}</style>\n<div class="ladder-run tex2jax_ignore mathjax_ignore">'
        f"<p>{_text(banner)}<br><small>{totals}</small></p>\n{rows}</div>"
    )


def page(title: str, banner: str, events: Sequence[Event]) -> str:
    """A whole file, as `--trace` writes it."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f'<title>{_text(title)}</title>\n<body style="max-width:64em;margin:auto">\n'
        f'<h1 style="font:600 20px system-ui;margin:20px 16px 0">{_text(title)}</h1>\n'
        f"{timeline(banner, events)}\n</body></html>\n"
    )


def _merged(events: Sequence[Event]) -> list[Event]:
    """A reply that the program goes on to show gets one row, with its cost."""
    rows: list[Event] = []
    for event in events:
        if rows and (rows[-1].kind, event.kind) == ("received", "proposed"):
            reply = rows.pop()
            event = replace(event, seconds=reply.seconds, tokens=reply.tokens)
        rows.append(event)
    return rows


def _row(event: Event) -> str:
    body = f'<div class="text">{_text(event.text)}</div>'
    if event.is_traffic:
        body = f"<details><summary>{len(event.text):,} characters</summary>{body}</details>"
    cost = ""
    if event.kind == "received" or event.tokens:
        cost = f"{event.tokens} tokens, {event.seconds:.1f} s"
    elif event.seconds:
        cost = f"{event.seconds * 1000:.0f} ms"
    label = _text(event.label)
    return f'<div class="row {event.kind}"><b>{label}</b>{body}<small>{cost}</small></div>'


def _text(text: str) -> str:
    return escape(printable(text)).replace("\n", "&#10;")
