"""Generate the synthetic samples: ``python -m segmentation.data.synthetic`` writes them again."""

import numpy as np
import pandas as pd

from segmentation.data import sample_path

# Model, release year, usual second-hand price in UAH, and how common it is.
_MODELS = (
    ("iPhone 6s", 2015, 1500, 3),
    ("iPhone 7", 2016, 2100, 5),
    ("iPhone 8", 2017, 3100, 5),
    ("Galaxy S8", 2017, 2400, 3),
    ("Redmi Note 5", 2018, 1500, 5),
    ("iPhone XR", 2018, 5400, 5),
    ("Galaxy A50", 2019, 2500, 7),
    ("Redmi Note 8", 2019, 2200, 8),
    ("iPhone 11", 2019, 8000, 7),
    ("Redmi 9", 2020, 2300, 8),
    ("Galaxy A51", 2020, 3500, 8),
    ("iPhone 12", 2020, 11000, 5),
    ("Redmi Note 10", 2021, 3600, 9),
    ("Galaxy A52", 2021, 5200, 7),
    ("iPhone 13", 2021, 15000, 4),
    ("Redmi Note 11", 2022, 4100, 7),
    ("Galaxy A53", 2022, 6800, 5),
    ("Redmi Note 12", 2023, 4900, 4),
    ("Galaxy A54", 2023, 9000, 3),
)
_CONDITIONS = {"like new": 1.25, "good": 1.0, "worn": 0.75, "for parts": 0.4}
_CITIES = {"Kyiv": 0.36, "Kharkiv": 0.16, "Odesa": 0.14, "Dnipro": 0.13, "Lviv": 0.14, "Vinnytsia": 0.07}


def phones(seed: int = 0, rows: int = 1200) -> pd.DataFrame:
    """Used-phone listings. Fraud leans a little to bargains, and far more to new accounts and prepayment."""
    rng = np.random.default_rng(seed)
    models = pd.DataFrame(_MODELS, columns=["model", "year", "price", "odds"])
    picked = models.iloc[rng.choice(len(models), rows, p=models["odds"] / models["odds"].sum())]
    condition = rng.choice(list(_CONDITIONS), rows, p=[0.2, 0.52, 0.23, 0.05])
    usual = picked["price"].to_numpy() * np.array([_CONDITIONS[name] for name in condition])
    price = np.round(1.13 * usual * rng.lognormal(0, 0.36, rows) / 50) * 50
    new_account, prepayment = rng.random(rows) < 0.18, rng.random(rows) < 0.15
    risk = -2.75 - 0.5 * np.log(price / 4000) + 1.3 * new_account + 1.4 * prepayment
    fraud = rng.random(rows) < 1 / (1 + np.exp(-risk))
    typos = rng.choice(np.flatnonzero((price > 5500) & (price <= 9500)), 4, replace=False)
    price[typos] *= 10
    collectors = rng.choice(np.flatnonzero(picked["year"] <= 2016), 3, replace=False)
    price[collectors], condition[collectors] = [48000, 65000, 95000], "like new"
    price[rng.choice(np.flatnonzero(price < 40000), rows // 12, replace=False)] = np.nan
    return pd.DataFrame(
        {
            "id": np.sort(rng.choice(np.arange(700_000, 800_000), rows, replace=False)),
            "model": picked["model"].to_numpy(),
            "year": picked["year"].to_numpy(),
            "price": pd.array(price, "Int64"),
            "condition": condition,
            "city": rng.choice(list(_CITIES), rows, p=list(_CITIES.values())),
            "new_account": np.where(new_account, "yes", "no"),
            "asks_prepayment": np.where(prepayment, "yes", "no"),
            "fraud": fraud.astype(int),
        }
    )


def shapes(name: str, seed: int = 0, rows: int = 900) -> pd.DataFrame:
    """Points in "rings", "moons" or "stripes", with the shape that each belongs to."""
    rng = np.random.default_rng(seed)
    group, along = rng.integers(3 if name == "stripes" else 2, size=rows), rng.random(rows)
    if name == "rings":
        x, y = (1 - 0.6 * group) * np.array([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)])
    elif name == "moons":
        x = group + np.cos(np.pi * along)
        y = 0.5 * group + (1 - 2 * group) * np.sin(np.pi * along)
    else:
        x, y = 5 * along, 2.5 * along + 0.8 * group
    x, y = np.round(np.array([x, y]) + rng.normal(0, 0.05, (2, rows)), 4)
    return pd.DataFrame({"x": x, "y": y, "shape": np.array(["A", "B", "C"])[group]})


def tables() -> dict[str, pd.DataFrame]:
    return {"phones": phones(), **{name: shapes(name) for name in ("rings", "moons", "stripes")}}


if __name__ == "__main__":
    for sample, table in tables().items():
        table.to_csv(sample_path(sample), index=False, lineterminator="\n")
