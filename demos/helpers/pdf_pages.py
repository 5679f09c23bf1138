"""What a person sees on a PDF's page: its text, and the form fields, comments and stamps on top."""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
NO_TEXT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)  # A pop-up only shows another's comment.
TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


class Page(NamedTuple):
    text: str
    fields: list[str]
    comments: list[str]


def read_pages(document: pdfium.PdfDocument) -> Iterator[Page]:
    document.init_forms()
    for index in range(len(document)):
        with closing(document[index]) as page:
            fields, comments = _annotations(page)
        with closing(document[index]) as page:
            text = _text(page)
        yield Page(text, fields, comments)


def _text(page: pdfium.PdfPage) -> str:
    """PDFium puts U+FFFE for a hyphen that ends a line. It may be part of the word, so it stays."""
    text = page.get_textpage().get_text_range()
    text = text.replace("\ufffe", "-\n").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)).strip()


def _annotations(page: pdfium.PdfPage) -> tuple[list[str], list[str]]:
    """Fields and comments. Text that is only drawn, as on a stamp, is merged into the page, where
    it can be read once the page has been opened again."""
    fields, comments, drawn = [], [], False
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        merge = False
        if kind not in NO_TEXT and not raw.FPDFAnnot_GetFlags(annotation) & UNSEEN:
            if kind == raw.FPDF_ANNOT_WIDGET:
                text = _field(page.formenv, annotation)
                fields.append(text)
            else:
                text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
                comments.append(text)
            merge = not text or kind == raw.FPDF_ANNOT_STAMP
        if not merge:
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        drawn |= merge
        raw.FPDFPage_CloseAnnot(annotation)
    if drawn:
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    return list(filter(None, fields)), list(filter(None, comments))


def _field(form: Any, widget: Any) -> str:
    """`Label: value`, as a table's row is written. Nothing if it is not filled in."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in TICKED:
        value = value if raw.FPDFAnnot_IsChecked(form, widget) else ""
    elif kind == raw.FPDF_FORMFIELD_TEXTFIELD:
        masked = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        value = "" if masked else value
    else:  # A list may store a code, and show a label.
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]
        labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen]
        value = ", ".join(labels) or value
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    return f"{label.rstrip(': ')}: {value}" if label and value else value


def _string(function: Callable[..., int], *arguments: Any) -> str:
    """PDFium is called once for the length, and again to fill a buffer with UTF-16."""
    buffer = ctypes.create_string_buffer(size := function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw[:-2].decode("utf-16-le", "replace").splitlines()).strip()
