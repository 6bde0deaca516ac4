"""Handing a result over: tables, a workbook, a report and SQL."""

from segmentation.core.documents import refuse_to_overwrite
from segmentation.export.files import fit_folder, save, save_rows

__all__ = ["fit_folder", "refuse_to_overwrite", "save", "save_rows"]
