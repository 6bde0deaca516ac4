"""How much room text takes, for layouts that are fixed before any font is at hand.

Widths are in ems, and are Arial's, rounded up by kind of letter.
"""

import re
import unicodedata
from functools import cache

_BOLD = 1.09
_ENDING = re.compile(r"(: | [-–] )[^:]*$| \([^()]*\)$")
_WIDTHS = {" .,:;!'|ijlftIії/()[]": 0.29, 'r-"·гт': 0.42, "mwM%жмфшщыюЖМФШЩЫЮ": 0.87, "W@…—▲▼": 1.01}


@cache
def _letter(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.1
    usual = 0.73 if letter.isupper() else 0.56 if letter.isascii() else 0.59
    return next((width for letters, width in _WIDTHS.items() if letter in letters), usual)


def width(text: str, *, bold: bool = False) -> float:
    return sum(map(_letter, text)) * (_BOLD if bold else 1)


def lines(text: str, room: float, *, bold: bool = False) -> list[str]:
    """Broken between words, and inside a word that is wider than the `room`."""
    found = [""]
    for word in text.split():
        if found[-1] and width(joined := f"{found[-1]} {word}", bold=bold) <= room:
            found[-1] = joined
            continue
        if found[-1]:
            found.append("")
        for letter in word:
            if found[-1] and width(found[-1] + letter, bold=bold) > room:
                found.append("")
            found[-1] += letter
    return found


def name_lines(name: str, room: float, most: int) -> list[str]:
    return lines(fitted(name, room, most, is_name=True), room)


def fitted(text: str, room: float, most: int, *, bold: bool = False, is_name: bool = False) -> str:
    """Shortened to so many lines. An ending such as ": yes" or " (mean)" stays, except in a name."""
    text = " ".join(text.split())
    if len(lines(text, room, bold=bold)) <= most:
        return text
    ending = None if is_name else _ENDING.search(text)
    tail = ending[0] if ending and width(ending[0], bold=bold) < 0.6 * room * most else ""
    head = text.removesuffix(tail)[: int(room * most / min(_WIDTHS.values()))]
    while head[1:] and len(lines(f"{head}…{tail}", room, bold=bold)) > most:
        start, _, last = head.rpartition(" ")
        head = (start if len(last) < 12 and len(start) > 8 else head[: -1 - len(head) // 40]).rstrip(" ,;:")
    return f"{head}…{tail}"
