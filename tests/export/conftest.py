import os
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import segmentation as sg
from segmentation.data import sample_path

BUSINESS = {
    "bank": {"label": "y"},
    "marketing_campaign": {"label": "Response"},
    "mcdonalds": {},
    "online_retail": {"transactions": {}},
    "quikr_car": {},
    "shill_bidding": {"label": "Class"},
    "telco_churn": {"label": "Churn"},
    "used_devices": {},
    "wholesale": {"label": "Channel"},
}
AWKWARD = ["=1+1", "<img src=x>", "%{x}", "a.b", 'O\'Brien "x"', "</script>", "ціна, грн"]


@cache
def _fit(path):
    return sg.analyze(path, k_max=3, restarts=2, **BUSINESS[path.stem]).at(4)


@pytest.fixture(scope="session", params=BUSINESS)
def business(request, reference):
    """A business file and its four segments."""
    path = reference / "business" / f"{request.param}.csv"
    return path, _fit(path)


@pytest.fixture(scope="session")
def phones():
    return sg.analyze(sample_path("phones"), ["price", "year"], "fraud", k_max=4, restarts=2).at(3)


@pytest.fixture(scope="session")
def awkward_texts():
    return AWKWARD


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A synthetic file whose columns, categories, segment names and notes are all awkward texts."""
    rng = np.random.default_rng(0)
    group = np.arange(210) % len(AWKWARD)
    frame = pd.DataFrame({name: (5 * group + rng.normal(size=210)).round(2) for name in AWKWARD})
    frame["kind"] = np.array(AWKWARD)[group]
    frame["@label"] = np.where(group == 0, "=1+1", "</script>")
    path = tmp_path_factory.mktemp("awkward") / "=<img src=x>.csv"
    frame.to_csv(path, index=False)
    result = sg.analyze(path, [*AWKWARD, "kind"], "@label", k_max=3, restarts=2).at(len(AWKWARD))
    for number, text in enumerate(AWKWARD, 1):
        result = result.renamed(number, text).noted(number, f"{text}\nnote")
    return result


class DuckDb:
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect()

    def load(self, table, name):
        self.connection.register("arrow", table)
        self.connection.execute(f"CREATE OR REPLACE TABLE {_quoted(name)} AS FROM arrow")

    def run(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[c[0] for c in cursor.description], dtype=object)

    def assign(self, model, table, **options):
        """The query's result on a DataFrame or an Arrow table, in the table's order."""
        table = (
            pa.Table.from_pandas(table, preserve_index=False) if isinstance(table, pd.DataFrame) else table
        )
        self.load(table.append_column("position", pa.array(range(table.num_rows))), "t")
        found = self.run(sg.to_sql(model, "t", dialect=self.dialect, **options))
        return found.sort_values("position", ignore_index=True) if "position" in found else found


class Postgres(DuckDb):
    dialect = "postgres"

    def __init__(self):
        import psycopg

        self.connection = psycopg.connect(os.environ["SEGMENTATION_TEST_POSTGRES"], autocommit=True)

    def load(self, table, name):
        types = {"int64": "bigint", "double": "float8", "bool": "boolean", "date32": "date"}
        types |= {"timestamp": "timestamp", "decimal128": "numeric"}
        columns = []
        for field in table.schema:
            kind = types.get(str(field.type).split("[")[0].split("(")[0], "text")
            columns.append(f"{_quoted(field.name)} {kind}{'tz' if getattr(field.type, 'tz', None) else ''}")
        self.connection.execute(f"DROP TABLE IF EXISTS pg_temp.{_quoted(name)}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {_quoted(name)} ({', '.join(columns)})")
        with self.connection.cursor().copy(f"COPY {_quoted(name)} FROM STDIN") as copy:
            for row in zip(*table.to_pydict().values(), strict=True):
                copy.write_row(row)


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture(scope="session", params=[DuckDb, Postgres], ids=lambda kind: kind.dialect)
def database(request):
    if request.param is Postgres and not os.environ.get("SEGMENTATION_TEST_POSTGRES"):
        pytest.skip("SEGMENTATION_TEST_POSTGRES does not hold the connection string of a PostgreSQL server")
    opened = request.param()
    yield opened
    opened.connection.close()
