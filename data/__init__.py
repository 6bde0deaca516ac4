"""Synthetic sample tables. `synthetic.py` generates them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SampleFile:
    """A sample and the settings that it opens with. Without features, it opens on those proposed."""

    title: str
    about: str
    features: tuple[str, ...] | None
    label: str | None
    k: int


SAMPLES = {
    "phones": SampleFile(
        "Used phones", "A synthetic board of listings, some fraudulent", ("price", "year"), "fraud", 3
    ),
    "survey": SampleFile("Survey", "A synthetic weighted survey of attitudes to food", None, None, 4),
    "customers": SampleFile(
        "Customers",
        "Synthetic shoppers, and who answered a campaign",
        ("spend_groceries", "spend_wine", "spend_household", "spend_deli", "visits"),
        "responded",
        4,
    ),
    "rings": SampleFile("Rings", "Two synthetic rings, which k-means cannot follow", ("x", "y"), "shape", 2),
    "moons": SampleFile("Moons", "Two synthetic crescents", ("x", "y"), "shape", 2),
    "stripes": SampleFile("Stripes", "Three long synthetic stripes", ("x", "y"), "shape", 3),
}


def sample_path(name: str) -> Path:
    """The file of one of `SAMPLES`."""
    return Path(__file__).with_name(f"{name}.csv")
