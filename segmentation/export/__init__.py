"""Handing a result over: tables, a workbook, a report and SQL."""

from segmentation.export.files import fit_folder, refuse_to_overwrite, save, save_rows

__all__ = ["fit_folder", "refuse_to_overwrite", "save", "save_rows"]
