"""The slides: a PowerPoint deck with native charts and tables, and no ids or free text from the rows."""

from pathlib import Path

from segmentation.core.documents import PathLike, refuse_to_overwrite, replacing
from segmentation.core.notices import SegmentationError
from segmentation.result import Segmentation


def write_slides(result: Segmentation, segment: int | None, path: Path) -> None:
    """A `Writer`. The slides describe every segment."""
    from segmentation.export.slides.story import tell

    tell(result).save(path)


def save_slides(result: Segmentation, path: PathLike) -> None:
    """Write a 16:9 deck, atomically: an overview, each segment, the profile, the label check and the method.

    Its title is the recipe's `title`, or else the data file's name.

    Examples
    --------
    >>> import tempfile, segmentation as sg
    >>> from segmentation.data import sample_path
    >>> result = sg.analyze(sample_path("phones"), ["price", "year"], k_max=3, title="Used phones").at(3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sg.save_slides(result, f"{folder}/deck.pptx")
    """
    if not isinstance(result, Segmentation):
        raise SegmentationError(f"A {type(result).__name__} has no segments to show; give analysis.at(k).")
    if Path(path).suffix.lower() != ".pptx":
        raise SegmentationError(f"Slides are a PowerPoint file, so end the name {path} in .pptx.")
    refuse_to_overwrite(path, result.population.source.path)
    with replacing(path) as scratch:
        write_slides(result, None, scratch)
