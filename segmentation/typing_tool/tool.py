"""A short questionnaire that puts new respondents into the segments."""

from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from segmentation import tables
from segmentation.core import phrases, progress
from segmentation.core.documents import PathLike, refuse_to_overwrite, replacing
from segmentation.core.notices import SegmentationError
from segmentation.description.facts import Facts
from segmentation.features import transforms
from segmentation.features.assignment import Assignment
from segmentation.features.encoders.base import Encoder
from segmentation.features.population import Population
from segmentation.features.preparation import Preparation
from segmentation.model import Model, Source
from segmentation.tables import Dataset, ReadOptions
from segmentation.typing_tool.questions import Question, answered_directly
from segmentation.typing_tool.study import Scores, Study, Trial

USUAL_QUESTIONS = 8
CHARTED_QUESTIONS = 15
# With fewer features than this, there is nothing worth shortening.
WORTH_SHORTENING = 6
NOT_TYPED = "Too many blanks"


def usual_count(features: int) -> int:
    return min(USUAL_QUESTIONS, (features + 1) // 2)


class TypingTool:
    """The few questions that best recover the segments, as a linear score for each segment.

    Attributes
    ----------
    questions
        The names of the columns to ask, the most telling first.
    accuracy
        The weighted share of held-out rows that get their own segment. One with too many blanks is a miss.
    baseline
        The accuracy of always guessing the largest segment.

    Examples
    --------
    >>> import segmentation as sg
    >>> from segmentation.data import sample_path
    >>> tool = sg.analyze(sample_path("customers"), k_max=4).at(4).typing_tool(3)
    >>> len(tool.questions), tool.accuracy > tool.baseline
    (3, True)
    """

    questions: list[str]
    accuracy: float
    baseline: float
    names: list[str]
    scores: Scores
    trial: Trial
    _population: Population
    _model: Model
    _study: Study

    def __init__(self, result: Facts, model: Model, questions: int | None = None) -> None:
        features = len(model.preparation.encoders)
        questions = usual_count(features) if questions is None else questions
        if not isinstance(questions, Integral) or isinstance(questions, bool) or questions < 1:
            raise SegmentationError(
                f"A typing tool cannot ask {questions!r} questions; give a whole number from 1 to {features}."
            )
        if np.count_nonzero(result.evidence.sizes) < 2:
            raise SegmentationError("One segment needs no typing tool; choose two or more segments.")
        self._population, self._model, self.names = result.population, model, model.names
        self._study = result.remember("typing study", lambda: Study(result.population, result.evidence))
        count = min(int(questions), features)
        self.scores, self.trial = self._study.scores(count), self._study.trial(count)
        self.questions, self.accuracy = list(self.scores.questions), self.trial.accuracy
        self.baseline = float(result.shares.max())

    def trials(self) -> dict[int, Trial]:
        """By the number of questions: each up to 15, and this tool's own."""
        most = min(CHARTED_QUESTIONS, len(self._study.features))
        counts, found = sorted({*range(1, most + 1), len(self.questions)}), {}
        for done, count in enumerate(counts):
            progress.report(f"Trying {phrases.count(count, 'question')}", done / len(counts))
            found[count] = self._study.trial(count)
        return found

    @property
    def curve(self) -> pd.DataFrame:
        """Accuracy against the number of questions, with its 95% interval."""
        rows = [(count, trial.accuracy, *trial.interval) for count, trial in self.trials().items()]
        return pd.DataFrame(rows, columns=["questions", "accuracy", "low", "high"])

    @property
    def confusion(self) -> pd.DataFrame:
        """Where each segment's held-out rows (down) were put (across), as shares of that segment."""
        masses = pd.DataFrame(self.trial.confusion, self.names, [*self.names, NOT_TYPED])
        shares = masses.div(masses.sum(axis=1).to_numpy(), axis=0)
        return shares if masses.iloc[:, -1].any() else shares.iloc[:, :-1]

    @property
    def finding(self) -> str:
        count, features, noun = len(self.questions), len(self._study.features), self._population.noun
        asked = (
            f"{count} of the {features} questions" if count < features else phrases.count(count, "question")
        )
        low, high = map(phrases.percent, self.trial.interval)
        text = (
            f"From {asked}, {phrases.percent(self.accuracy)} of held-out {noun}s get their own segment "
            f"(95% interval {low.rstrip('%')} to {high}); always guessing the largest gets "
            f"{phrases.percent(self.baseline)}."
        )
        found = pd.Series(np.diag(self.confusion), self.names).dropna()
        if found.min() < 0.5:
            text += f' It finds only {phrases.percent(found.min())} of "{found.idxmin()}".'
        return text

    @property
    def method(self) -> str:
        return (
            f"Accuracy is measured on {phrases.count(self._study.rows, self._population.noun)}, each held "
            f"out once in {self._study.folds} folds, with the questions chosen afresh in every fold and any "
            "row weights applied. A blank counts as the typical answer. With half or more of the answers "
            "blank there is no segment, which counts as a miss."
        )

    def summary(self) -> dict[str, Any]:
        """The figures as plain JSON values."""
        figures = {
            "accuracy": self.accuracy,
            "interval": list(self.trial.interval),
            "baseline": self.baseline,
        }
        return {"questions": self.questions, **figures, "finding": self.finding}

    def asked(self) -> list[Question]:
        """The questions with their wording and answers."""
        return [
            Question.of(encoder, self._population.variable(encoder.column), self._read)
            for encoder in self._encoders()
        ]

    def assign(self, source: Source, *, read: ReadOptions | None = None) -> pd.DataFrame:
        """Every row of a file or DataFrame that has the questions, with its segment, name and a note.

        `segment_confidence` is the chance that all the features would have given the same segment.
        """
        if tables.is_partitioned(source):
            raise SegmentationError(
                "A typing tool takes one file or a pandas DataFrame, not a folder or Dask."
            )
        dataset, recipe = self._read(source, read), self._model.recipe
        if not dataset.columns.keys() >= set(self.questions):
            # A filter of rows chose whom to learn from, and a short questionnaire need not ask about it.
            unfiltered = recipe if recipe.transactions else recipe.but(where=None)
            model = self._model.model_copy(update={"recipe": unfiltered})
            dataset = transforms.replayed(transforms.restored(unfiltered, model), dataset, self.questions)
        encoders = (
            e if dataset.columns.keys() >= {t.source for t in e.ticks.values()} else answered_directly(e)
            for e in self._encoders()
        )
        prepared = Preparation(encoders=tuple(encoders)).apply(dataset)
        labels, chances = self.scores.best(prepared.X)
        placed = Assignment.of(dataset, prepared, labels, self.names, recipe)
        return replace(placed, confidence=prepared.for_every_row(chances, 0)).frame()

    def save(self, path: PathLike) -> None:
        """Write the workbook in which answers are typed or pasted, and formulas give the segment."""
        if Path(path).suffix.lower() != ".xlsx":
            raise SegmentationError(f"The typing tool is a workbook; end the name {path} in .xlsx.")
        refuse_to_overwrite(path, self._population.source.path)
        with replacing(path) as scratch:
            self.write(scratch)

    def write(self, path: Path) -> None:
        """Like `save`, but straight to the path, whatever its suffix."""
        from segmentation.core.sheets import writing
        from segmentation.typing_tool.workbook import TypingBook

        curve, recipe = self.curve, self._population.recipe
        with writing(path) as book:
            sheets = TypingBook(book, self.asked(), self.scores, self.names)
            sheets.add_form(f"Typing tool: {recipe.title or self._population.dataset.name}", self.finding)
            sheets.add_table()
            sheets.add_accuracy(self.finding, self.method, curve, self.confusion)

    def _encoders(self) -> list[Encoder]:
        return [self._model.preparation.encoder(name) for name in self.questions]

    def _read(self, source: Source, read: ReadOptions | None = None) -> Dataset:
        return self._model.read(lambda options: tables.read(source, options), read or ReadOptions())

    def __repr__(self) -> str:
        return (
            f"<TypingTool: {phrases.percent(self.accuracy)} from {phrases.listing(self.questions, most=10)}>"
        )
