"""Choosing questions and fitting a linear score for each class, on arrays."""

from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock

import numpy as np
import scipy  # Its parts load on first use.
from threadpoolctl import ThreadpoolController

from segmentation.core import progress, weighted

# Against the mean loss, on answers of unit variance.
RIDGE = 1e-3
# The softness of the targets, in typical margins between a row's own centre and the next.
SOFT_TO_CHOOSE, SOFT_TO_FIT = 1.0, 0.5
# The limit on threads is the whole process's, so two at once would not restore it.
_LIMITING = Lock()


def closeness(X: np.ndarray, classes: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """For each row and each of `count` classes, from 0 for its own downwards, in typical margins.

    A label says only which centre is nearest. How near the others are says much more of where the borders
    run, so that a few hundred rows choose nearly the questions that thousands would.
    """
    members = (classes == np.arange(count)[:, None]) * weights
    masses = members.sum(axis=1)
    centres = members @ X / masses.clip(1e-300)[:, None]
    near = np.where(masses > 0, 2 * X @ centres.T - np.square(centres).sum(axis=1), -np.inf)
    # After a split, a row's own centre need not be its nearest.
    rows, nearest = np.arange(len(X)), near.argmax(axis=1)
    near[rows, nearest], near[rows, classes] = near[rows, classes], near[rows, nearest]
    near -= near.max(axis=1, keepdims=True)
    margin = weighted.mean(-np.sort(near, axis=1)[:, -2], weights)
    return near / (margin if 0 < margin < np.inf else 1)


class Learner:
    """Learns from these rows alone. `spans` has each question's columns of `answers`."""

    def __init__(
        self, answers: np.ndarray, spans: Sequence[slice], near: np.ndarray, weights: np.ndarray
    ) -> None:
        self._spans, self._weights, self._near = spans, weighted.shares(weights), near
        self._mean = self._weights @ answers
        centred = answers - self._mean
        variances = self._weights @ np.square(centred)
        self._scale = np.concatenate(
            [np.full(span.stop - span.start, np.sqrt(variances[span].sum())) for span in spans]
        )
        # What is left of a constant after centring is rounding, which must not be blown up.
        self._scale[self._scale <= 1e-9 * np.abs(self._mean).clip(1e-3)] = np.inf
        self._answers = centred / self._scale
        targets = scipy.special.softmax(near / SOFT_TO_CHOOSE, axis=1)
        targets -= self._weights @ targets
        heavy = self._answers.T * self._weights
        self._gram = heavy @ self._answers + RIDGE * np.eye(answers.shape[1])
        self._cross, self._variance = heavy @ targets, float(self._weights @ np.square(targets).sum(axis=1))
        self._effective = weighted.effective_n(weights)
        self._best: list[tuple[int, ...]] = [()]

    def columns(self, questions: Sequence[int]) -> list[int]:
        return [at for span in (self._spans[q] for q in questions) for at in range(span.start, span.stop)]

    def choose(self, count: int) -> tuple[int, ...]:
        """The best set of one fewer gains a question, and then each may be swapped for a better."""
        while len(self._best) <= count:
            progress.checkpoint()
            chosen = [*self._best[-1], int(self._gains(self._best[-1]).argmax())]
            for _ in range(len(self._spans)):
                before = list(chosen)
                for at, question in enumerate(before):
                    gains = self._gains(chosen[:at] + chosen[at + 1 :])
                    if gains.max() > gains[question]:
                        chosen[at] = int(gains.argmax())
                if chosen == before:
                    break
            self._best.append(tuple(chosen))
        return self._best[count]

    def ranked(self, questions: Sequence[int]) -> list[int]:
        """Each is the one that adds most to those before it."""
        found: list[int] = []
        while left := [question for question in questions if question not in found]:
            found.append(left[self._gains(found)[left].argmax()])
        return found

    def _gains(self, chosen: Sequence[int]) -> np.ndarray:
        """The variance of the targets that each other question would explain, by least squares."""
        used = self.columns(chosen)
        shared = self._gram[used]
        slopes = np.linalg.solve(shared[:, used], np.hstack([shared, self._cross[used]]))
        through, fitted = np.hsplit(slopes, [len(self._gram)])
        cross = self._cross - through.T @ self._cross[used]
        alone = np.square(cross).sum(axis=1) / (self._gram.diagonal() - (shared * through).sum(axis=0)).clip(
            RIDGE
        )
        widths = np.array([span.stop - span.start for span in self._spans])
        gains = alone[[span.start for span in self._spans]]
        for question in np.setdiff1d(np.flatnonzero(widths > 1), chosen):
            span = self._spans[question]
            left = self._gram[span, span] - shared[:, span].T @ through[:, span]
            gains[question] = (cross[span] * np.linalg.solve(left, cross[span])).sum()
        # Every further level of a category explains a little by chance.
        gains -= (
            (widths - 2).clip(0) * (self._variance - (fitted * self._cross[used]).sum()) / self._effective
        )
        gains[list(chosen)] = -np.inf
        return gains.round(12)

    def fit(self, questions: Sequence[int]) -> np.ndarray:
        """A multinomial logit: for each class (across), a constant and then a slope for each column."""
        used = self.columns(questions)
        design = np.column_stack([np.ones(len(self._answers)), self._answers[:, used]])
        # Classes run down, since sums across a few long rows are much quicker than along many short ones.
        targets = scipy.special.softmax(self._near.T.copy() / SOFT_TO_FIT, axis=0) * self._weights
        penalty = np.append(0, np.full(len(used), RIDGE))

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            slopes = flat.reshape(len(targets), -1)
            logs = scipy.special.log_softmax(slopes @ design.T, axis=0)
            gradient = (np.exp(logs) * self._weights - targets) @ design + penalty * slopes
            return (penalty * slopes**2).sum() / 2 - (targets * logs).sum(), gradient.ravel()

        start = np.zeros(len(targets) * design.shape[1])
        standard = _minimum(loss, start).reshape(len(targets), -1).T
        slopes = standard[1:] / self._scale[used, None]
        return np.vstack([standard[0] - self._mean[used] @ slopes, slopes])


def _minimum(loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    # NumPy and SciPy each keep threads spinning for their small products, which made this 20 times slower.
    with _LIMITING, _thread_pools().limit(limits=1, user_api="blas"):
        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7, "maxiter": 200}).x


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def sharpness(scores: np.ndarray, is_right: np.ndarray, weights: np.ndarray) -> float:
    """The factor that turns held-out scores into honest chances. `is_right` is by row and class."""
    factors = np.geomspace(0.25, 16, 49)
    chances = ((scipy.special.softmax(factor * scores, axis=1) * is_right).sum(axis=1) for factor in factors)
    return float(factors[np.argmax([weights @ np.log(chance.clip(1e-12)) for chance in chances])])
