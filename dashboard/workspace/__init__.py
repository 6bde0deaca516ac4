"""Saved analyses: uploads by their content, and decisions and fitted models in SQLite."""

from dashboard.workspace.decisions import Decisions
from dashboard.workspace.records import Damaged, Deleted, Saved, StoredFit, Unavailable
from dashboard.workspace.store import Workspace

__all__ = ["Damaged", "Decisions", "Deleted", "Saved", "StoredFit", "Unavailable", "Workspace"]
