"""How customers are followed between an analysis's table and its second file."""

from segmentation.core.documents import Record


class Following(Record):
    """Without an `id`, one is found. `dates` are for transactions, and take the second file's place."""

    id: str | None = None
    is_other_earlier: bool = False
    dates: tuple[str, str] | None = None
