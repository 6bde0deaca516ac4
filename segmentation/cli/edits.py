"""--merge and --split, which apply in the order in which they are written."""

import re
from collections.abc import Callable
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from segmentation.core.notices import SegmentationError

if TYPE_CHECKING:
    from segmentation.result import Segmentation

Step = Callable[["Segmentation"], "Segmentation"]


class KeepingOrder(TyperCommand):
    """Typer gives each option's values in order, but not the order between two options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["order"] = [given.name for given in self.make_parser(ctx).parse_args(list(args))[2]]
        return super().parse_args(ctx, args)


def steps(ctx: typer.Context, merge: list[str] | None, split: list[str] | None) -> list[Step]:
    given = {"merge": map(_merge, merge or ()), "split": map(_split, split or ())}
    return [next(given[name]) for name in ctx.meta["order"] if name in given]


def _merge(text: str) -> Step:
    if not re.fullmatch(r"\d{1,9}( *\+ *\d{1,9})+", text.strip()):
        raise SegmentationError(f'--merge got "{text}"; join the segments\' numbers with +, as in 2+4.')
    return methodcaller("merged", [int(number) for number in text.split("+")])


def _split(text: str) -> Step:
    if not (found := re.fullmatch(r"(\d{1,9})(?: *= *(\d{1,9}))?", text.strip())):
        raise SegmentationError(f'--split got "{text}"; give a segment and its number of parts, as in 1=2.')
    return methodcaller("split", int(found[1]), into=int(found[2] or 2))
