"""What the library tells its user: errors that they can fix, and notices about a result.

A sentence is given in parts, so that each front end can leave out what does not belong there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

from segmentation.core.phrases import examples


@dataclass(frozen=True)
class Option:
    """Follows the words that name a setting, and reads " (--header-row)" where there is a command line."""

    setting: str

    @property
    def flag(self) -> str:
        return "--" + self.setting.replace("_", "-")


@dataclass(frozen=True)
class Quote:
    """Words that show cells, at "{}", and those that stand `instead` in what gets passed on to others."""

    words: str
    cells: Sequence[str]
    _: KW_ONLY
    instead: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", tuple(self.cells))


type Wording = str | Option | Quote | tuple[Wording, ...]


def _flattened(wording: Wording) -> Iterator[str | Option | Quote]:
    if isinstance(wording, tuple):
        for part in wording:
            yield from _flattened(part)
    else:
        yield wording


class Message:
    """What notices and errors share."""

    parts: tuple[Wording, ...]

    def worded(self, *, options: bool = True, cells: bool = True) -> str:
        """The sentence, with or without its command-line options and the cells that it quotes."""
        text = ""
        for part in _flattened(self.parts):
            if isinstance(part, Option):
                text += f" ({part.flag})" if options else ""
            elif isinstance(part, Quote):
                text += part.words.format(examples(part.cells)) if cells else part.instead
            else:
                text += part
        return text

    @property
    def text(self) -> str:
        return self.worded()

    @property
    def settings(self) -> tuple[str, ...]:
        return tuple(part.setting for part in _flattened(self.parts) if isinstance(part, Option))

    @property
    def cells(self) -> tuple[str, ...]:
        return tuple(c for part in _flattened(self.parts) if isinstance(part, Quote) for c in part.cells)


class SegmentationError(Message, ValueError):
    """A problem that the user can fix. The message is one sentence: what, where, and what to do."""

    def __init__(self, *parts: Wording) -> None:
        self.parts = parts
        super().__init__(self.text)


@dataclass(frozen=True, init=False)
class Notice(Message):
    """Something the user should know about a result: a stable ``code`` and a plain sentence, ``text``.

    Examples
    --------
    >>> notice = Notice("title", "Skipped row 1", Quote(" ({})", ["Q3"]), ": set it", Option("header_row"))
    >>> notice.text, notice.worded(options=False, cells=False)
    ('Skipped row 1 ("Q3"): set it (--header-row)', 'Skipped row 1: set it')
    """

    code: str
    parts: tuple[Wording, ...]

    def __init__(self, code: str, *parts: Wording) -> None:
        object.__setattr__(self, "code", code)
        object.__setattr__(self, "parts", parts)

    def __repr__(self) -> str:
        return f"Notice(code={self.code!r}, text={self.text!r})"

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "text": self.worded(cells=False)}
