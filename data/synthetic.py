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


# Each statement's usual answer, from 1 (strongly disagree) to 5, among bargain hunters, keen cooks,
# people in a hurry and green shoppers.
_STATEMENTS = {
    "I compare prices before I buy": (4.5, 2.7, 2.0, 2.9),
    "I plan my shopping around special offers": (4.3, 2.3, 2.2, 2.3),
    "Store brands are as good as big brands": (4.1, 2.2, 3.1, 3.2),
    "I enjoy cooking from scratch": (3.2, 4.5, 1.8, 3.5),
    "I like to try new recipes": (2.5, 4.4, 2.3, 3.3),
    "Quality is worth a higher price": (1.9, 4.3, 3.3, 3.8),
    "I have little time to shop": (2.4, 2.3, 4.4, 2.8),
    "Ready meals make my life easier": (2.7, 1.8, 4.3, 2.1),
    "I would pay extra for home delivery": (1.8, 2.7, 4.1, 2.6),
    "I avoid plastic packaging": (2.4, 2.7, 2.1, 4.5),
    "I choose organic food when I can": (1.9, 3.1, 2.3, 4.3),
    "I am trying to eat less meat": (2.6, 2.2, 2.5, 4.2),
}
_AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
_HABITS = {
    "How often do you shop online?": (1.9, 2.4, 3.8, 2.5),
    "How often do you use coupons?": (3.9, 2.2, 2.2, 2.2),
    "How often do you visit a market?": (2.2, 3.4, 1.6, 3.6),
}
_FREQUENCY = ("Never", "Rarely", "Sometimes", "Often", "Always")
# The share of the sample and of the population: the young answer less often, and so weigh more.
_AGES = {"18-29": (0.12, 0.22), "30-44": (0.22, 0.27), "45-59": (0.3, 0.25), "60+": (0.36, 0.26)}
_GROUPS_BY_AGE = (
    (0.15, 0.1, 0.42, 0.33),
    (0.2, 0.18, 0.42, 0.2),
    (0.33, 0.3, 0.2, 0.17),
    (0.46, 0.34, 0.07, 0.13),
)
_REGIONS = {"North": 0.24, "South": 0.31, "East": 0.2, "West": 0.25}


def survey(seed: int = 0, rows: int = 900) -> tuple[pd.DataFrame, np.ndarray]:
    """A weighted survey of grocery shoppers, and the group of attitudes that each was drawn from."""
    rng = np.random.default_rng(seed)
    in_sample, in_population = np.array(list(_AGES.values())).T
    age = rng.choice(len(_AGES), rows, p=in_sample)
    group = (rng.random((rows, 1)) > np.cumsum(_GROUPS_BY_AGE, axis=1)[age, :-1]).sum(axis=1)
    readiness_to_agree = rng.normal(0, 0.25, rows)

    def answers(usual: tuple[float, ...], words: tuple[str, ...]) -> np.ndarray:
        felt = np.array(usual)[group] + readiness_to_agree + rng.normal(0, 0.75, rows)
        return np.array(words, object)[np.clip(np.round(felt), 1, 5).astype(int) - 1]

    agreed = pd.DataFrame({text: answers(usual, _AGREEMENT) for text, usual in _STATEMENTS.items()})
    agreed = agreed.mask(rng.random(agreed.shape) < 0.012, "Don't know")
    for row in rng.choice(rows, rows // 75, replace=False):
        agreed.iloc[row] = rng.choice(["Neutral", "Agree"])
    is_woman = rng.random(rows) < np.array([0.58, 0.55, 0.47, 0.66])[group]
    weight = (in_population / in_sample)[age] * np.where(is_woman, 0.9, 1.13) * rng.lognormal(0, 0.2, rows)
    table = {
        "id": np.arange(1, rows + 1),
        **{text: agreed[text] for text in _STATEMENTS},
        **{text: answers(usual, _FREQUENCY) for text, usual in _HABITS.items()},
        "age": np.array(list(_AGES))[age],
        "gender": np.where(is_woman, "Woman", "Man"),
        "region": rng.choice(list(_REGIONS), rows, p=list(_REGIONS.values())),
        "weight": np.round(weight / weight.mean(), 2),
    }
    return pd.DataFrame(table), group


# The usual values among occasional shoppers, families, wine lovers and daily regulars.
_CUSTOMERS = {
    "birth_year": (1988, 1982, 1966, 1957),
    "income": (34_000, 58_000, 88_000, 41_000),
    "spend_groceries": (260, 2600, 1300, 1200),
    "spend_wine": (45, 150, 1150, 70),
    "spend_household": (70, 780, 210, 190),
    "spend_deli": (40, 130, 640, 330),
    "visits": (7, 38, 22, 105),
    "responded": (0.04, 0.12, 0.36, 0.09),
}


def customers(seed: int = 0, rows: int = 2000) -> tuple[pd.DataFrame, np.ndarray]:
    """A grocer's loyalty-card holders over one year, and the group that each was drawn from."""
    rng = np.random.default_rng(seed)
    group = rng.choice(4, rows, p=[0.36, 0.28, 0.16, 0.2])
    usual = {name: np.array(values)[group] for name, values in _CUSTOMERS.items()}
    appetite = rng.lognormal(0, 0.22, rows)
    income = np.round(usual["income"] * rng.lognormal(0, 0.25, rows), -2)
    income[rng.choice(rows, rows // 25, replace=False)] = np.nan
    days = np.round(3000 * rng.beta(np.array([1.2, 2, 2.5, 3.5])[group], 2)).astype("m8[D]")
    table = {
        "customer_id": np.sort(rng.choice(np.arange(10_000, 60_000), rows, replace=False)),
        "birth_year": np.clip(np.round(rng.normal(usual["birth_year"], 8)), 1935, 1998).astype(int),
        "joined": (np.datetime64("2024-12-31") - days).astype(str),
        "income": pd.array(income, "Int64"),
        **{
            name: np.round(values * appetite * rng.lognormal(0, 0.55, rows)).astype(int)
            for name, values in usual.items()
            if name.startswith("spend_")
        },
        "visits": 1 + rng.poisson(usual["visits"] * appetite * rng.lognormal(0, 0.35, rows)),
        "region": rng.choice(list(_REGIONS), rows, p=list(_REGIONS.values())),
        "responded": np.where(rng.random(rows) < usual["responded"], "yes", "no"),
    }
    return pd.DataFrame(table), group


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
    drawn = {name: shapes(name) for name in ("rings", "moons", "stripes")}
    return {"phones": phones(), "survey": survey()[0], "customers": customers()[0], **drawn}


if __name__ == "__main__":
    for sample, table in tables().items():
        table.to_csv(sample_path(sample), index=False, lineterminator="\n")
