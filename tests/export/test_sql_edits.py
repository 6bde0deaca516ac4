"""After any merges and splits, the rows, a reloaded model and the SQL agree, and nobody else has moved."""

import numpy as np
import pandas as pd
import pytest

import segmentation as sg


def table_of(rng, n):
    table = pd.DataFrame(
        {
            "spend": rng.lognormal(size=n).round(2),
            "visits": rng.poisson(4, n).astype(float),
            "plan": rng.choice(["basic", "plus", "gold"], n),
        }
    )
    return table.mask(rng.random(table.shape) < 0.08)


@pytest.mark.parametrize("seed", range(6))
def test_any_edits_hold_everywhere(database, seed):
    rng = np.random.default_rng(seed)
    table, new = table_of(rng, 400), table_of(rng, 200)
    result = sg.analyze(table, list(table), k_max=2, restarts=1).at(int(rng.integers(1, 6)))
    for step in range(7):
        before = result.renamed(int(rng.integers(result.k)) + 1, f"Named at {step}")
        if before.k > 1 and rng.random() < 0.5:
            chosen = rng.choice(before.k, rng.integers(2, min(before.k, 3) + 1), replace=False) + 1
            result, made = before.merged(chosen), 1
        else:
            chosen, made = rng.choice(np.flatnonzero(before.sizes > 10), 1) + 1, int(rng.integers(2, 4))
            result = before.split(chosen[0], into=made)
        old, now = (each.assignment(confidence=False).segment for each in (before, result))
        edited = np.isin(old, chosen)
        assert len(set(now[edited])) == made
        assert not set(now[edited]) & set(now[~edited])
        others = set(zip(old[~edited & (old > 0)], now[~edited & (old > 0)], strict=True))
        assert len(others) == before.k - len(chosen) == result.k - made
        assert all(before.named[a - 1] == result.named[b - 1] for a, b in others)
        assert len(set(result.names)) == result.k
    model = sg.Model.from_json(result.model.to_json())
    for rows, expected in ((table, result.rows), (new, result.model.assign(new))):
        for found in (model.assign(rows), database.assign(model, rows)):
            for column in ("segment", "segment_name"):
                assert cells(found[column]) == cells(expected[column])


def cells(column):
    return [None if pd.isna(value) else value for value in column]
