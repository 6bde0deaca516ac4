"""What the library tells its user: errors that they can fix, and notices about a result."""

from dataclasses import dataclass


class SegmentationError(ValueError):
    """A problem that the user can fix. The message is one sentence: what, where, and what to do."""


@dataclass(frozen=True)
class Notice:
    """Something the user should know about a result: a stable ``code`` and a plain sentence."""

    code: str
    text: str
