"""What each kind of file becomes: its passages, their places and their headings."""

import io
from datetime import date, datetime

import docx
import openpyxl
import pptx
import pypdfium2
import pytest
import xlsxwriter
from documents import edited, found, pdf, read_passages, saved, texts
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from support import ROOT

from ladder.finished.search.passages import LONGEST_PASSAGE, Passage, read_document
from ladder.finished.search.readers import office

ROWS = ["Part: bolt; Price: 3", "Part: nut; Price: 4"]


def test_a_heading_is_not_repeated():
    assert Passage("f", "## IT\n\nCall us.", heading="Help > IT").whole == "Help\n## IT\n\nCall us."
    assert Passage("f", "WITH care", heading="IT").whole == "IT\nWITH care"
    assert Passage("f", "x", 2, 3).as_json().items() >= {"line": 2, "place": "f:2"}.items()


def test_markdown_headings():
    text = "---\ntitle: x\n---\nPolicy\n======\n\nFirst.\n\nSecond.\n## In C#\n```sh\n# no\n```\n"
    assert found("a.md", text + "\n# Other #\nThird.") == [
        ("1", "", "---\ntitle: x\n---"),
        ("4", "Policy", "Policy\n======\n\nFirst."),
        ("9", "Policy", "Second."),
        ("10", "Policy > In C#", "## In C#\n```sh\n# no\n```"),
        ("15", "Other", "# Other #\nThird."),
    ]


def test_rst_headings():
    text = "=====\nGuide\n=====\n\nOne\n~~~\n\nA.\n\n# no\n\nTwo\n~~~\nB."
    headings = [heading for _, heading, _ in found("a.rst", text)]
    assert headings == ["Guide > One", "Guide > One", "Guide > Two"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "| Part | Price |\n|:--|--:|\n| bolt | 3 |\n| nut | 4 |"),
        ("a.md", "Part | Price\n--- | ---\nbolt | 3\nnut | 4\n"),
        ("a.rst", "==== =====\nPart Price\n==== =====\nbolt 3\nnut  4\n==== =====\n"),
        ("a.rst", "+-+-+\n|Part|Price|\n+=+=+\n|bolt|3|\n+-+-+\n|nut|4|\n+-+-+\n"),
        ("a.txt", "+-+-+\n|Part|Price|\n+-+-+\n|bolt|3|\n|nut|4|\n+-+-+\n"),
        ("a.txt", "Part  Price\n----  -----\nbolt      3\nnut       4"),
        ("a.csv", "Part,Price\nbolt,3\n\nnut,4"),
        ("a.csv", "\ufeffPart;Price;\r\nbolt;3;\r\nnut;4;\r\n;;\r\n"),
        ("a.csv", 'sep=:\nPart:Price\n"bolt":3\nnut:4'),
        ("a.tsv", "Part\tPrice\nbolt\t3\nnut\t4"),
        ("a.htm", "<table><tr><th>Part<th>Price<tr><td>bolt<td>3<tr><td><p>nut</p><td>4"),
    ],
)
def test_a_row_carries_its_column_names(name, text):
    assert texts(name, text) == ROWS


def test_csv_with_a_title_and_a_line_break():
    text = 'Stock, spring\nBy;Ann\n\nPart;Price;Note\nbolt;3,5;"long,\nthin"\nnut;4,5;\n'
    assert found("a.csv", text) == [
        ("1", "", "Stock, spring"),
        ("2", "", "By: Ann"),
        ("5", "Stock, spring", "Part: bolt; Price: 3,5; Note: long, thin"),
        ("7", "Stock, spring", "Part: nut; Price: 4,5"),
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("bolt,3,a\nnut,4,b", ["bolt; 3; a", "nut; 4; b"]),
        ("Part,2024\nbolt,3", ["Part: bolt; 2024: 3"]),
        ("Part,Price\nbolt,3,new\nnut,4,old", [f"{ROWS[0]}; new", f"{ROWS[1]}; old"]),
        ("Part,Price\nbolt,3\n\nCity,Km\nOslo,9", [ROWS[0], "City: Oslo; Km: 9"]),
        ("Part,Price", ["Part: Price"]),
    ],
    ids=["no header", "years", "unnamed column", "two tables", "header alone"],
)
def test_which_row_is_the_header(text, wanted):
    assert texts("a.csv", text) == wanted


def test_each_piece_of_a_long_row_says_whose_it_is():
    pieces = texts("a.csv", "Part,Note\nbolt," + "word " * 40_000)
    assert all(p.startswith("Part: bolt; Note: word") and len(p) <= LONGEST_PASSAGE for p in pieces)
    assert sum(piece.count("word") for piece in pieces) == 40_000


def test_an_open_quote_is_named():
    (gap,) = read_document("a.csv", b'Part,Size\nbolt,"3\nnut,4\n').gaps
    assert "line 2" in gap


def test_html():
    page = """<meta charset=iso-8859-2><title>Depot</title><style>p {}</style>
    <h2>Opening <b>hours</b></h2><script>let a = "<p>no</p>"</script><!-- no -->
    <p>Łódź &amp; caf&eacute;s
    open<p>Bring:<ul><li>a ve<i>st</i><li>boots</ul>
    <table><tr><td><h2>Parts</h2><td><table>
    <tr><th>Bay<th>Part<tr><td rowspan=2>4<td>bolt<tr><td>nut</table></table>
    <table><tr><th>Owner<td>Ann<tr><th>Tel<td>12</table>"""
    assert found("a.html", page.encode("iso-8859-2")) == [
        ("3", "Depot > Opening hours", "Łódź & cafés open"),
        ("4", "Depot > Opening hours", "Bring:\na vest\nboots"),
        ("6", "Depot > Parts", "Bay: 4; Part: bolt"),
        ("6", "Depot > Parts", "Bay: 4; Part: nut"),
        ("7", "Depot > Parts", "Owner: Ann"),
        ("7", "Depot > Parts", "Tel: 12"),
    ]


def test_source_code_stands_under_its_definitions():
    code = (
        "# Setup\nimport os\n\nclass Van:\n    @cache\n    def load(self):\n        pass\n\nX = 1\n"
    )
    assert found("a.py", code) == [
        ("1", "", "# Setup\nimport os"),
        ("4", "class Van:", "class Van:"),
        ("5", "class Van: > def load(self):", "@cache\n    def load(self):\n        pass"),
        ("9", "", "X = 1"),
    ]
    code = "static int load(int kg) {\n  if (kg) {\n    go();\n  }\n}\n"
    assert found("a.c", code) == [("1", "static int load(int kg) {", code.strip())]


def word(xml):
    blank = saved(docx.Document())
    return edited(blank, "word/document.xml", "<w:body>", f"<w:body>{xml}")


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_word():
    document = docx.Document()
    document.add_heading("Depot", 1)
    document.styles.add_style("Mine", 1).base_style = document.styles["Heading 2"]
    document.add_paragraph("Stock", "Mine")
    document.add_paragraph("Bring:")
    document.add_paragraph("boots", "List Bullet")
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Bay", "Part", "4", "bolt", "", "nut"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_heading("Nothing below", 1)
    document.sections[0].footer.paragraphs[0].text = "Internal"
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('See law')}</w:p></w:footnote>"
    part = Part(PackURI("/word/footnotes.xml"), "text/xml", f"{notes}</w:footnotes>".encode())
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert found("a.docx", saved(document)) == [
        ("paragraph 3", "Depot > Stock", "Bring:\nboots"),
        ("paragraph 6", "Depot > Stock", "Bay: 4; Part: bolt"),
        ("paragraph 7", "Depot > Stock", "Bay: 4; Part: nut"),
        ("paragraph 8", "Nothing below", "Nothing below"),
        ("footer", "", "Internal"),
        ("footnotes", "", "See law"),
    ]


def test_word_text_that_is_wrapped_in_something():
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    xml = f"""<w:p>{run("Pay ")}<w:del><w:r><w:delText>9</w:delText></w:r></w:del>
    <w:moveFrom>{run("old")}</w:moveFrom><w:ins>{run("5 ")}</w:ins>
    <w:hyperlink>{run("here")}</w:hyperlink><w:r><w:instrText>PAGE</w:instrText>
    <mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>
    </mc:AlternateContent></w:r></w:p>
    <w:sdt><w:sdtContent><w:p>{run("Chosen")}</w:p></w:sdtContent></w:sdt>"""
    assert texts("a.docx", word(xml)) == ["Pay 5 here", "Boxed", "Chosen"]


def test_the_pages_that_word_noted():
    noted, forced = "<w:r><w:lastRenderedPageBreak/></w:r>", '<w:r><w:br w:type="page"/></w:r>'
    parts = [run("a"), noted + run("b") + forced, noted + run("c")]
    data = word("".join(f"<w:p>{part}</w:p>" for part in parts))
    assert [place for place, _, _ in found("a.docx", data)] == ["page 1", "page 2", "page 3"]


def picture(kind):
    Image.new("L", (9, 9)).save(stream := io.BytesIO(), kind)
    return io.BytesIO(stream.getvalue())


def test_slides():
    deck, box = pptx.Presentation(), (0, 0, 99, 99)
    first, second, third, fourth = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in "1234")
    first.shapes.title.text, second.shapes.title.text = "Welcome", "Stock"
    second.placeholders[1].text = "Count it"
    second.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*box).text = "Daily"
    table = second.shapes.add_table(2, 2, *box).table
    for cell, text in zip(table.iter_cells(), ["Part", "Price", "bolt", "3"], strict=True):
        cell.text = text
    second.notes_slide.notes_text_frame.text = "Speak up"
    (data := CategoryChartData()).categories = ["May"]
    data.add_series("Sales", [7])
    third.shapes.add_chart(XL_CHART_TYPE.PIE, *box, data)
    fourth.shapes.add_picture(picture("PNG"), 0, 0)
    assert found("a.pptx", saved(deck)) == [
        ("slide 1", "Welcome", "Welcome"),
        ("slide 2", "Stock", "Count it\nDaily"),
        ("slide 2", "Stock", ROWS[0]),
        ("slide 2, notes", "Stock", "Speak up"),
        ("slide 3, chart", "", "May; Sales: 7"),
    ]
    assert read_document("a.pptx", saved(deck)).gaps[0].startswith("slide 4 has only pictures")


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_sheets_with_titles_and_merged_cells():
    head = [["Spring"], [], ["Bay", "Sales"], [None, "May", "June"]]
    book = workbook(*head, ["A", 1, 2], [None, 3, 4])
    for cells in ("A1:C1", "A3:A4", "B3:C3", "A5:A6"):
        book.active.merge_cells(cells)
    book.create_sheet("Empty")
    book.create_sheet("Notes")["C900"] = "Count again"
    assert found("a.xlsx", saved(book)) == [
        ("sheet Sheet, row 1", "Sheet", "Spring"),
        ("sheet Sheet, row 5", "Sheet > Spring", "Bay: A; Sales May: 1; Sales June: 2"),
        ("sheet Sheet, row 6", "Sheet > Spring", "Bay: A; Sales May: 3; Sales June: 4"),
        ("sheet Notes, row 900", "Notes", "Count again"),
    ]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (date(2025, 3, 1), "d-mmm-yy", "2025-03-01"),
        (datetime(2025, 3, 1, 9, 30), "m/d/yy h:mm", "2025-03-01 09:30:00"),
        (0.155, "0.0%", "15.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (1250.5, "[$€-407]#,##0.00", "€1250.50"),
        (501, "00000", "00501"),
        (0, "General", "0"),
        (False, "General", "FALSE"),
        ("=1+2", "General", "=1+2"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, style, shown):
    book = workbook(["Part", "Value"], ["bolt", value])
    book.active["B2"].number_format = style
    assert texts("a.xlsx", saved(book)) == [f"Part: bolt; Value: {shown}"]


def test_a_formula_gives_its_stored_result():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Part", "Price"])
        sheet.write(1, 0, "bolt")
        sheet.write_formula(1, 1, "=1+2", None, 3)
    assert texts("a.xlsx", stream.getvalue()) == ROWS[:1]


@pytest.mark.parametrize("stated", ["A1:A1", "A1:XFD1048576"])
def test_a_sheets_stated_size_is_ignored(stated):
    data = saved(workbook(["Part", "Price"], ["bolt", 3], ["nut", 4]))
    assert texts("a.xlsx", edited(data, "xl/worksheets/sheet1.xml", "A1:B3", stated)) == ROWS


def test_bookmarks_are_a_pdfs_headings():
    marks = ["<</First 8 0 R/Last 8 0 R>>", "<</Title(Pay)/Parent 7 0 R/Dest[3 0 R/Fit]>>"]
    data = pdf("Preface\nPay\nMonthly", "In euros", more=marks, catalog="/Outlines 7 0 R")
    assert found("a.pdf", data) == [
        ("page 1", "", "Preface"),
        ("page 1", "Pay", "Pay\nMonthly"),
        ("page 2", "Pay", "In euros"),
    ]


def test_a_scanned_page_is_named_and_a_blank_one_is_not():
    with pypdfium2.PdfDocument(pdf("Typed", "")) as typed:
        typed.import_pages(pypdfium2.PdfDocument(picture("PDF")))
        document = read_document("a.pdf", saved(typed))
    assert [passage.text for passage in document.passages] == ["Typed"]
    assert document.gaps[0].startswith("page 3 has no text layer")


def test_a_pdf_is_refused_only_if_it_needs_a_password_to_open():
    assert texts("a.pdf", (ROOT / "tests/data/owner-password.pdf").read_bytes()) == ["Open"]
    with pytest.raises(ValueError, match="needs a password"):
        read_passages("a.pdf", (ROOT / "tests/data/user-password.pdf").read_bytes())


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", office.OLD_CONTAINER + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.docx", office.OLD_CONTAINER, "old Office format.*as .docx"),
        ("a.ppt", office.OLD_CONTAINER, "save it as .pptx"),
        ("a.pptx", b"PK\3\4torn", "damaged"),
        ("a.docx", saved(workbook(["renamed"])), "is no .docx file"),
        ("a.docx", word(""), "no text"),
        ("a.csv", bytes(range(256)), "binary"),
    ],
    ids=["password", "renamed old", "old", "torn", "renamed", "no text", "binary"],
)
def test_a_refusal_gives_its_cause(name, data, cause):
    with pytest.raises(ValueError, match=cause):
        read_passages(name, data)


def test_an_archive_is_measured_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(office, "LARGEST_UNPACKED", 2_000_000)
    with pytest.raises(ValueError, match="unpacks to 4 MB, over the limit of 2 MB"):
        read_passages("a.docx", word(" " * 3_000_000))
