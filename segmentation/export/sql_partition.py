"""A partition in SQL: the segment of a row's coordinates."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from segmentation.features.partition import Partition
from segmentation.sql.building import Sql, Stages, call, case, sql, total

_DOUBLE = exp.DataType.build("double")

Centres = Sequence[Sequence[float]]
Numbered = Mapping[int, Sequence[float]]


def segment_of(stages: Stages, point: list[Sql], partition: Partition, is_kept: Sql) -> Sql:
    """From 1, and NULL for a row that is not kept."""

    def nearest(centres: Centres, clusters: Iterable[int], among: Sql, table: str) -> Sql:
        numbered = {int(cluster) + 1: centre for cluster, centre in zip(clusters, centres, strict=True)}
        if stages.dialect.name == "postgres":
            return _nearest_by_sorting(stages, point, numbered, among, table)
        return _nearest(stages, point, numbered, among)

    segment = nearest(partition.fitted.tolist(), range(len(partition.fitted)), is_kept, "centres")
    for step, (edit, k) in enumerate(partition.steps(), 1):
        before = stages.named("segment", segment)
        if edit.is_merge:
            numbers = enumerate(edit.numbers(k).tolist())
            branches = [(before.eq(old + 1), sql(new + 1)) for old, new in numbers if new != old]
        else:
            is_split = before.eq(edit.segments[0])
            branches = [(is_split, nearest(edit.centres, edit.made(k), is_split, f"parts_{step}"))]
        segment = case(*branches, otherwise=before)
    return segment


def _distance(point: list[Sql], centre: Iterable[Sql]) -> Sql:
    gaps = (exp.Paren(this=exp.Sub(this=x.copy(), expression=c)) for x, c in zip(point, centre, strict=True))
    return total([exp.Mul(this=gap, expression=gap.copy()) for gap in gaps])


def _nearest(stages: Stages, point: list[Sql], centres: Numbered, among: Sql) -> Sql:
    """The number of the nearest centre, ties to the lowest; NULL for a row that is not `among` them."""
    if len(centres) == 1:
        return case((among, 1))
    distances = []
    for centre in centres.values():
        # Inside a CASE, DuckDB does not search the terms for repeats, which takes a minute at k = 100.
        branch = exp.If(this=among.copy(), true=_distance(point, map(sql, centre)))
        distances.append(stages.named("distance", exp.Case(ifs=[branch])))
    least = stages.named("least", call(exp.Least, *distances))
    return case(*((distance.eq(least), number) for distance, number in zip(distances, centres, strict=True)))


def _nearest_by_sorting(stages: Stages, point: list[Sql], centres: Numbered, among: Sql, name: str) -> Sql:
    """The same from a table of centres: PostgreSQL would compile a long expression for minutes."""
    number, *centre = (exp.column(f"c{at}", name) for at in range(len(point) + 1))
    rows = [
        exp.Tuple(expressions=[sql(at), *(exp.Cast(this=sql(x), to=_DOUBLE.copy()) for x in values)])
        for at, values in centres.items()
    ]
    table = stages.table(name, [found.name for found in (number, *centre)], rows)
    nearest = exp.select(number).from_(table).order_by(_distance(point, centre), number).limit(1)
    return case((among, nearest.subquery()))
