"""Reading a coded column in SQL as `tables.codes.decoded` does, whether it holds the codes or the labels."""

from collections.abc import Mapping

from sqlglot import exp

from segmentation.core.read_options import Codebook
from segmentation.sql.building import Dialect, Sql, Stages, among, call, case, double
from segmentation.sql.cells import matches, removed
from segmentation.tables.codes import answer_of, is_yesno

_NUMBER = "-?[0-9]{1,30}([.][0-9]{1,30})?"
_FARTHEST = 1e30


class DecodingStages(Stages):
    """Stages in which the columns of a model's codebooks are read through them."""

    def __init__(
        self, dialect: Dialect, prefix: str, written: Mapping[str, str], codebooks: Mapping[str, Codebook]
    ) -> None:
        super().__init__(dialect, prefix, written)
        self._codebooks = codebooks

    def cell(self, name: str) -> Sql:
        cell = super().cell(name)
        return _decoded(self, cell, self._codebooks[name]) if name in self._codebooks else cell


def _decoded(stages: Stages, cell: Sql, codebook: Codebook) -> Sql:
    """A label if the column is read as words, or else a code. NULL for a missing code."""
    text = stages.named("written", call(exp.Trim, exp.cast(cell, "text")))
    code = stages.named(
        "code", case((matches(text, "-?[0-9]+[.]0+"), removed(text, "[.]0+$")), otherwise=text)
    )
    branches: list[tuple[Sql, Sql | str | None]] = (
        [(among(code, codebook.blanks), None)] if codebook.blanks else []
    )
    if codebook.blank_range:
        low, high = (min(max(end, -_FARTHEST), _FARTHEST) for end in codebook.blank_range)
        number = stages.named("number", case((matches(code, _NUMBER), double(code))))
        branches.append(((number >= low) & (number <= high), None))
    if codebook.is_worded and is_yesno(codebook):
        branches += [(among(code, pair), "yes" if answer_of(pair[1]) else "no") for pair in codebook.labels]
        return stages.named("decoded", case(*branches))
    if codebook.is_worded:
        branches += [(code.eq(value), label) for value, label in codebook.labels]
    else:
        codes = dict(codebook.labels)
        branches += [(code.eq(label), value) for value, label in codebook.labels if label not in codes]
    # Without labels the column keeps its type, in which 1.234 is never in doubt.
    return (
        stages.named("decoded", case(*branches, otherwise=code if codebook.labels else cell))
        if branches
        else cell
    )
