"""Bytes to text, saying so whenever the encoding had to be guessed."""

import codecs
import re

from bugstudy.datasets.grid import quoted
from bugstudy.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_SCRIPTS = ("gb2312", "cp932", "gb18030", "cp949", "cp1251")
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
# Python leaves five bytes of this code page undefined, which Windows passes through.
_WINDOWS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))


def decode(content: bytes, encoding: str | None, origin: str) -> tuple[str, list[str]]:
    """The text, and a sentence if its encoding is a guess."""
    encoding = encoding or _evident_encoding(content)
    if encoding:
        return _decode_as(content, encoding, origin), []
    head = content[:4096]
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    if b"\0" in head and controls > max(4, len(head) / 20):
        raise InputError(f"{origin} is not text. Save it as CSV, TSV, xlsx, JSON or JSON Lines.")
    try:
        return content.decode(), []
    except UnicodeDecodeError:
        text, guess = _guess(content)
    first = re.search(r"[^\x00-\x7f]", text)
    assert first
    sample = text[max(0, first.start() - 10) : first.end() + 15]
    return text, [
        f"The file is not UTF-8, and was read as {guess}, which gives {quoted(sample)}. "
        "If that is garbled, name the encoding with --encoding (such as gb18030, cp949 or cp1251)."
    ]


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:2000]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_as(content: bytes, encoding: str, origin: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin}, line {line}: this is not {encoding} text. Name its encoding with "
            "--encoding, or save it as UTF-8."
        ) from None


def _guess(content: bytes) -> tuple[str, str]:
    lenient = content.decode(errors="surrogateescape")
    stray = re.compile("[\udc80-\udcff]")
    if len(re.findall("[\x80-\ud7ff\ue000-\U0010ffff]", lenient)) > len(stray.findall(lenient)):
        mended = stray.sub(lambda byte: _WINDOWS[ord(byte[0]) - 0xDC00], lenient)
        return mended, "UTF-8 with stray cp1252 bytes"
    # Western text has its accents one or two at a time; other scripts come in runs.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", content)]
    if sum(n for n in runs if n > 2) > sum(n for n in runs if n <= 2):
        for encoding in _OTHER_SCRIPTS:
            try:
                text = content.decode(encoding)
            except UnicodeDecodeError:
                continue
            # Nearly any bytes pass for half-width kana, which real Japanese seldom has.
            if not re.search("[\uff61-\uff9f\ue000-\uf8ff]", text):
                return text, encoding
    return content.decode("latin-1").translate(_WINDOWS), "cp1252"
