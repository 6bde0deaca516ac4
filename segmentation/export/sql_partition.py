"""A partition in SQL: the segment of a row's coordinates."""

from collections.abc import Iterable

from sqlglot import exp

from segmentation.features.partition import Partition
from segmentation.sql.building import Sql, Stages, call, case, sql, total

_DOUBLE = exp.DataType.build("double")


def segment_of(stages: Stages, point: list[Sql], partition: Partition, is_kept: Sql) -> Sql:
    """From 1, and NULL for a row that is not kept."""
    nearest = _nearest_by_sorting if stages.dialect.name == "postgres" else _nearest
    return nearest(stages, point, partition, is_kept)


def _distance(point: list[Sql], centre: Iterable[Sql]) -> Sql:
    gaps = (exp.Paren(this=exp.Sub(this=x.copy(), expression=c)) for x, c in zip(point, centre, strict=True))
    return total([exp.Mul(this=gap, expression=gap.copy()) for gap in gaps])


def _nearest(stages: Stages, point: list[Sql], partition: Partition, is_kept: Sql) -> Sql:
    """The segment of the nearest centre, ties to the first cell."""
    if len(partition.centres) == 1:
        return case((is_kept, 1))
    distances = []
    for centre in partition.centres.tolist():
        # Inside a CASE, DuckDB does not search the terms for repeats, which takes a minute at k = 100.
        branch = exp.If(this=is_kept.copy(), true=_distance(point, map(sql, centre)))
        distances.append(stages.named("distance", exp.Case(ifs=[branch])))
    least = stages.named("least", call(exp.Least, *distances))
    cells = zip(distances, partition.clusters.tolist(), strict=True)
    return case(*((distance.eq(least), cluster + 1) for distance, cluster in cells))


def _nearest_by_sorting(stages: Stages, point: list[Sql], partition: Partition, is_kept: Sql) -> Sql:
    """The same from a table of centres: PostgreSQL would compile a long expression for minutes."""
    number, *centre = (exp.column(f"c{at}", "centres") for at in range(len(point) + 1))
    doubles = (
        [exp.Cast(this=sql(x), to=_DOUBLE.copy()) for x in values] for values in partition.centres.tolist()
    )
    rows = [exp.Tuple(expressions=[sql(at), *values]) for at, values in enumerate(doubles, 1)]
    table = stages.table("centres", [found.name for found in (number, *centre)], rows)
    nearest = exp.select(number).from_(table).order_by(_distance(point, centre), number).limit(1)
    cell = case((is_kept, nearest.subquery()))
    if partition.is_plain:
        return cell
    cell = stages.named("cell", cell)
    return case(*((cell.eq(at), cluster + 1) for at, cluster in enumerate(partition.clusters.tolist(), 1)))
