"""The words that search matches. One word may be written in several ways, and each should do."""

import re
import unicodedata

import regex

from ladder.finished.search.terms import COMMON, HAN, words

# Look-alikes that Unicode's own normalisation leaves apart. PDFs often hold these radicals.
RADICALS = str.maketrans(
    "⺁⺂⺃⺄⺅⺆⺈⺉⺊⺌⺍⺎⺏⺐⺒⺓⺔⺕⺖⺗⺘⺙⺛⺜⺝⺞⺟⺠⺡⺢⺣⺤⺥⺦⺧⺨⺩⺫⺬⺭⺯⺰⺱⺲⺴⺶⺹⺺⺻⺼⺾⺿⻀⻁⻂"
    "⻃⻄⻅⻆⻈⻉⻋⻌⻍⻎⻏⻐⻑⻒⻓⻔⻖⻗⻘⻙⻚⻛⻜⻝⻟⻠⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳",
    "厂乛乚乙亻冂刀刂卜小尐兀尣尢巳幺彑彐忄心扌攵旡日月歺母民氵氺灬爫爬丬牛犭王目示礻糹纟罓罒冗羊耂肀聿肉艹艺艻虎衤"
    "覀西见角讠贝车辶辷辸邑钅長镸长门阝雨青韦页风飞食飠饣马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
)
LETTERS = str.maketrans({"œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", "ی": "ي", "ک": "ك", "‐": "-"})
AS_LATIN = str.maketrans("аеорсухіѕјАВЕКМНОРСТХοΑΒΕΚΜΝΟΡΤΧ", "aeopcyxisjABEKMHOPCTXoABEKMNOPTX")
MIXED = re.compile(r"\b(?=\w*[A-Za-z])\w*[\u0370-\u04ff]\w*")  # Latin, with Greek or Cyrillic.
UNSEEN = regex.compile(
    r"\u00ad\s*\n\s*|\p{Default_Ignorable_Code_Point}"
    r"|[¨¸ˆ˜¯]|´(?=[aeiouyAEIOUY])"  # Accents that a PDF set beside their letters.
    rf"|(?<=[{HAN}])\n(?=[{HAN}])"
)
OTHER_DIGIT = re.compile(r"[^\D0-9]")

THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:(?:,\d\d){1,3},\d{3}|(?>(?:[,'’]\d{3})+))(?!\d)")
MAYBE_THOUSANDS = re.compile(r"[1-9](?<![\d.,].)\d{0,2}(?>(?:[. ]\d{3})+)(?!\d)")
JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_]++[^\W_]++)+")
BROKEN = re.compile(r"(?<![^\W_])([^\W_]++)-\s++([^\W_]++)")
CAMEL = re.compile(r"\b(?=\w*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}))\w+")
HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
NOTED = re.compile(r"\b([^\W\d_]{4,}+)\d\d?\b")  # A footnote's number clings to its word.
ISO_DATE = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])-\d\d\b")  # As a spreadsheet's dates are written.
_MONTHS = "January February March April May June July August September October November December"
MONTHS = _MONTHS.split()
SIGNED = re.compile(r"\b[A-Za-z](?:\+\+|#)(?![A-Za-z])")
CAPITALS = re.compile(r"[A-Z](?<!\w.)(?:[A-Z]+|(?<=\w A))\b")  # IT, or the A of "vitamin A".
WILL_AS_NOUN = re.compile(r"(?i)(?:\b(?:the|a|my|your|his|her|their|last)|['’]s) will\b")
WILL_AS_NAME = re.compile(r"[a-z] Will\b|\bWill [A-Z][a-z]")


def plain(text: str) -> str:
    """With one code point for all that look alike, and none for what cannot be seen."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", UNSEEN.sub("", text.translate(RADICALS)))
    text = OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(LETTERS))
    if re.search(r"[\u0370-\u04ff]", text):
        return MIXED.sub(lambda word: word[0].translate(AS_LATIN), text)
    return text


def spellings(text: str) -> list[str]:
    """Its words, and then the other ways to write some of them.

    "reim-bursement" and "well-known" cannot be told apart at a line's end, so both give their
    halves and the whole. So do "PX-105", "max_retries" and "maxRetries".
    """
    text = plain(text)
    # Most words are plain letters, and the patterns need not go over those.
    odd = "\n".join(word for word in text.split() if not (word.isalpha() and word[1:].islower()))
    numbers = THOUSANDS.findall(odd) + MAYBE_THOUSANDS.findall(text)
    others = [re.sub(r"\D", "", number) for number in numbers]
    others += [re.sub(r"[-_]", "", word) for word in JOINED.findall(odd)]
    others += map("".join, BROKEN.findall(text)) if re.search(r"-\s", text) else []
    others += [hump for word in CAMEL.findall(odd) for hump in HUMP.findall(word)]
    others += NOTED.findall(odd) + [MONTHS[int(month) - 1] for month in ISO_DATE.findall(odd)]
    signed = SIGNED.findall(odd)
    return words(text) + words(" ".join(others)) + [name.lower() for name in signed]


def names(text: str) -> list[str]:
    """Common words that are used as names or nouns here, in capitals: IT, WHO, WILL."""
    shouted = text.isupper() and len(text.split()) > 3
    found = [] if shouted else [word for word in CAPITALS.findall(text) if word.lower() in COMMON]
    if "will" in text.lower() and (WILL_AS_NOUN.search(text) or WILL_AS_NAME.search(text)):
        found.append("WILL")
    return found


def as_asked(query: str) -> str:
    """Whoever asks for 1,250 does not want 250."""
    return THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), plain(query))
