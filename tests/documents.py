"""Build documents for the search tests."""

import io
import zipfile

from ladder.finished.search.passages import read_document


def pdf(*pages, more=(), catalog="", page=""):
    """A page for each text. A line break in a text starts a new line.

    `more` are further objects. `catalog` and `page` are further entries in those dictionaries.
    """
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>"]
    objects.append(f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>")
    for text in pages:
        lines = " T* ".join(f"({line}) Tj" for line in text.split("\n"))
        stream = f"BT /F1 12 Tf 14 TL 72 720 Td {lines} ET"
        contents = f"/Contents {len(objects) + 2} 0 R{page}"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{contents}{font}>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    objects += more
    size = len(objects) + 1
    body, table = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, item in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{item}\nendobj\n"
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def edited(data, part, old, new):
    """An Office file with a change in one of its parts."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    assert old.encode() in parts[part]
    parts[part] = parts[part].replace(old.encode(), new.encode())
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in parts.items():
            target.writestr(name, content)
    return stream.getvalue()


def read_passages(name, data):
    return read_document(name, data).passages


def found(name, data):
    """Each passage's place within the file, its heading and its text."""
    passages = read_passages(name, data.encode() if isinstance(data, str) else data)
    return [(p.place.removeprefix(name).lstrip(":, "), p.heading, p.text) for p in passages]


def texts(name, data):
    return [text for _, _, text in found(name, data)]
