"""Named market segments from a table, with an honest answer to whether they are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segmentation.core.notices import Notice, SegmentationError

if TYPE_CHECKING:
    from segmentation.analysis import Analysis, analyze, refit
    from segmentation.engine import silhouette_samples
    from segmentation.engine.estimator import KMeans
    from segmentation.export import save, save_rows
    from segmentation.export.slides import save_slides
    from segmentation.export.sql import to_sql
    from segmentation.features.recipe import ColumnChoice, Recipe, Transactions
    from segmentation.figures.solutions import compare
    from segmentation.model import Model
    from segmentation.result import Segmentation
    from segmentation.tables import ReadOptions

# Loaded on first use, so that `segmentation --help` does not wait for pandas, numba or scikit-learn.
_HOMES = {
    "Analysis": "analysis",
    "ColumnChoice": "features.recipe",
    "KMeans": "engine.estimator",
    "Model": "model",
    "ReadOptions": "tables",
    "Recipe": "features.recipe",
    "Segmentation": "result",
    "Transactions": "features.recipe",
    "analyze": "analysis",
    "compare": "figures.solutions",
    "refit": "analysis",
    "save": "export",
    "save_rows": "export",
    "save_slides": "export.slides",
    "silhouette_samples": "engine",
    "to_sql": "export.sql",
}

__all__ = [
    "Analysis",
    "ColumnChoice",
    "KMeans",
    "Model",
    "Notice",
    "ReadOptions",
    "Recipe",
    "Segmentation",
    "SegmentationError",
    "Transactions",
    "analyze",
    "compare",
    "refit",
    "save",
    "save_rows",
    "save_slides",
    "silhouette_samples",
    "to_sql",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
