"""What a person sees in a file is found, and what is hidden from them is not."""

import io

import openpyxl
import pptx
import pytest
from documents import edited, found, pdf, read_passages, saved, texts
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as Picture
from PIL import Image
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from support import ROOT

from ladder.finished.search.index import Index

FORM = (ROOT / "tests/data/delivery-form.pdf").read_bytes()
TEXT_FIELD, TICK = "/Subtype/Widget/FT/Tx/T(Seal)", "/Subtype/Widget/FT/Btn/T(Fragile)"
TICK += "/AP<</N<</Yes 4 0 R>>>>"


def annotated(entries, text="Delivery"):
    """A page with one annotation. Object 5 is an appearance that draws the word APPROVED."""
    drawing = "BT /F1 12 Tf 2 5 Td (APPROVED) Tj ET"
    fonts = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    drawn = f"<</Subtype/Form/BBox[0 0 100 20]{fonts}/Length {len(drawing)}>>"
    more = [
        f"{drawn}\nstream\n{drawing}\nendstream",
        f"<</Type/Annot/Rect[100 100 200 120]{entries}>>",
    ]
    return pdf(text, more=more, catalog="/AcroForm<</Fields[6 0 R]>>", page="/Annots[6 0 R]")


def test_a_filled_form():
    assert found("a.pdf", FORM)[1:] == [("page 1, form", "", "Seal number: TW88231")]


@pytest.mark.parametrize(
    ("entries", "seen"),
    [
        (f"{TEXT_FIELD}/TU(Seal number:)/V(TW1)/AP<</N 5 0 R>>", "Seal number: TW1"),
        (f"{TEXT_FIELD}/V<FEFF014100F30064017A>", "Seal: Łódź"),
        (TEXT_FIELD, ""),
        (f"{TEXT_FIELD}/V(TW1)/F 2", ""),
        (f"{TEXT_FIELD}/V(TW1)/Ff 8192", "***"),
        (f"{TICK}/V/Yes/AS/Yes", "Fragile: Yes"),
        (f"{TICK}/V/Off/AS/Off", ""),
        ("/Subtype/Widget/FT/Ch/Ff 131072/T(To)/Opt[[(1)(Lyon)][(2)(Oslo)]]/V(2)", "To: Oslo"),
        ("/Subtype/FreeText/Contents(Left at gate)", "Left at gate"),
        ("/Subtype/Text/Contents(Call\\rAnn)", "Call Ann"),
        ("/Subtype/Highlight/Contents(Too high)", "Too high"),
        ("/Subtype/Stamp/AP<</N 5 0 R>>", "APPROVED"),
        ("/Subtype/Stamp/AP<</N 5 0 R>>/F 32", ""),
    ],
)
def test_what_lies_on_a_pdfs_page(entries, seen):
    assert " ".join(texts("a.pdf", annotated(entries))).split() == ["Delivery", *seen.split()]


def test_a_page_with_only_a_field():
    assert texts("a.pdf", annotated(f"{TEXT_FIELD}/V(TW1)", text="")) == ["Seal: TW1"]


@pytest.mark.parametrize("name", ["a.log", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "line",
    [
        "disk \x1b[1;31mfailed\x1b[0m",
        "disk \x1b[01;31m\x1b[Kfail\x1b[m\x1b[Ked",
        "\x1b[38;2;255;0;0mdisk\x1b(B\x1b[m\x0f failed\x07",
        "\x1b]0;title\x07\x1b[?25ldisk \x1b]8;;file:///x\x1b\\failed\x1b]8;;\x1b\\",
        "disk\x1b[1Cfailed",
        "d\bdi\bis\bsk\bk _\bf_\ba_\bi_\bl_\be_\bd",
    ],
    ids=["colour", "grep", "tput", "link", "cursor", "overstruck"],
)
def test_terminal_codes(name, encoding, line):
    assert texts(name, f"café\n{line}\n".encode(encoding)) == ["café\ndisk failed"]


def test_a_code_with_no_end_takes_no_other_line():
    assert "disk failed" in texts("a.log", "\x1b]0;title\ndisk failed\n\x07")[0]


@pytest.mark.parametrize("mode", ["bm25", "keyword"])
@pytest.mark.parametrize("unseen", "\xad\u200b\u200d\u2060\ufeff\u034f\u061c\u180e\U000e0100")
def test_an_invisible_character_inside_a_word(unseen, mode):
    passages = read_passages("a.txt", f"The reim{unseen}bursement is late.".encode())
    assert Index(passages).search("reimbursement", mode)


def test_a_filled_web_form():
    page = '<p>Seal:<input value="TW1"><input type=hidden value=a><input type=PASSWORD value=b>'
    assert texts("a.html", page) == ["Seal: TW1"]


def test_a_sheets_comments_and_text_boxes():
    book = openpyxl.Workbook()
    book.active["A3"] = "Rent"
    book.active["A3"].comment = Comment("Paid late", "Ann")
    Image.new("L", (9, 9)).save(picture := io.BytesIO(), "PNG")
    book.active.add_image(Picture(picture), "B7")
    box = "<sp><txBody><p><r><t>Draft</t></r></p></txBody></sp><clientData"
    data = edited(saved(book), "xl/drawings/drawing1.xml", "<clientData", box)
    assert sorted(found("a.xlsx", data)) == [
        ("sheet Sheet, row 3", "Sheet", "Rent"),
        ("sheet Sheet, row 3, comments", "Sheet", "Paid late"),
        ("sheet Sheet, row 7, text box", "Sheet", "Draft"),
    ]


@pytest.mark.parametrize(
    "body", ["<text>Too high</text>", "<txBody><p><t>Too high</t></p></txBody>"]
)
def test_a_slides_comments(body):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6]).part
    name, xml = PackURI("/ppt/comments/comment1.xml"), f"<cmLst><cm>{body}</cm></cmLst>".encode()
    comments = Part(name, CONTENT_TYPE.PML_COMMENTS, slide.package, xml)
    slide.relate_to(comments, RELATIONSHIP_TYPE.COMMENTS)
    assert found("a.pptx", saved(deck)) == [("slide 1, comments", "", "Too high")]
