"""Synthetic sample tables. `synthetic.py` generates them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SampleFile:
    """A sample and the settings that it opens with."""

    title: str
    about: str
    features: tuple[str, ...]
    label: str
    k: int


SAMPLES = {
    "phones": SampleFile(
        "Used phones", "A synthetic board of listings, some fraudulent", ("price", "year"), "fraud", 3
    ),
    "rings": SampleFile("Rings", "Two synthetic rings, which k-means cannot follow", ("x", "y"), "shape", 2),
    "moons": SampleFile("Moons", "Two synthetic crescents", ("x", "y"), "shape", 2),
    "stripes": SampleFile("Stripes", "Three long synthetic stripes", ("x", "y"), "shape", 3),
}


def sample_path(name: str) -> Path:
    """The file of one of `SAMPLES`."""
    return Path(__file__).with_name(f"{name}.csv")
