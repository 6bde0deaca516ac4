"""Saved analyses: uploads by their content, and recipes and fitted models in SQLite."""

from dashboard.workspace.records import Damaged, Saved, StoredFit, Unavailable
from dashboard.workspace.store import Workspace

__all__ = ["Damaged", "Saved", "StoredFit", "Unavailable", "Workspace"]
