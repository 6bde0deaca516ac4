"""The command line and the Python that give the same result again."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from segmentation.core.notices import Option
from segmentation.core.read_options import ReadOptions
from segmentation.core.settings import settings_of
from segmentation.description.succession import numbered_name
from segmentation.features.recipe import ColumnChoice, Recipe
from segmentation.result import Segmentation

ON_WINDOWS = os.name == "nt"


def command(result: Segmentation, *, compare_with: str | None = None) -> str:
    """For a POSIX shell, or PowerShell on Windows. A value with a leading dash is joined to its option."""
    recipe, arguments = result.recipe, list[str]()

    def add(flag: str, value: object) -> None:
        arguments.append(_argument(flag, value))

    # No option says what an earlier file's codes and ticks meant.
    if any(notation.codebook or notation.tick for notation in recipe.read.fitted or ()):
        add("recipe", "recipe.json")
    for feature in recipe.features or ():
        add("feature", feature)
    add("k", result.model.fitted_k)
    for edit in result.model.edits:
        numbers = "+".join(map(str, edit.segments))
        arguments.append(f"--merge {numbers}" if edit.is_merge else f"--split {numbers}={len(edit.centres)}")
    for name, value in _settings(recipe).items():
        if name == "columns":
            for column, choices in value.items():
                for field, choice in choices.items():
                    text = column if field == "categorical" else f"{column}={_spelled(choice)}"
                    add(settings_of(ColumnChoice)[field].option, text)
        elif name == "derive":
            for column, expression in value.items():
                add(name, f"{column}={expression}")
        elif isinstance(value, dict):
            # The command line has one decimal mark and one date order for all columns.
            for notation in value.pop("fitted", ()):
                value = {key: notation[key] for key in ("decimal", "date_order") if notation[key]} | value
            for part, choice in value.items():
                add(part, choice)
        else:
            add(settings_of(Recipe)[name].option, value)
    for flag, number, text in _words(result):
        add(flag, f"{number}={text}")
    if result.model.flags is not None:
        for number in result.model.flags or [0]:
            add("flag", number)
    if compare_with:
        add("compare_with", compare_with)
    return _wrapped(f"fit {_path(result.population.dataset.name)}", [*arguments, "--out results"])


def moves_command(
    files: Sequence[str], *, id: str | None, dates: Sequence[str] | None, read: Iterable[ReadOptions]
) -> str:
    """For the earlier and the later file, or for one and two `dates`. Reading options apply to both."""
    arguments = [f"--dates {' '.join(dates)}"] if dates else [_argument("id", id)] if id else []
    options = {name: value for each in read for name, value in asdict(each).items() if value is not None}
    arguments += [_argument(name, value) for name, value in options.items() if name != "fitted"]
    return _wrapped(" ".join(["moves model.json", *map(_path, files)]), [*arguments, "--out moves.csv"])


def _argument(flag: str, value: object) -> str:
    option, text = Option(f"no_{flag}" if value is False else flag).flag, str(value)
    if isinstance(value, bool):
        return option
    return _quoted(f"{option}={text}") if text.startswith("-") else f"{option} {_quoted(text)}"


def _path(name: str) -> str:
    return _quoted(f"./{name}" if name.startswith("-") else name)


def _wrapped(start: str, arguments: list[str]) -> str:
    lines = [f"segmentation {start}"]
    for argument in arguments:
        if len(lines[-1]) + len(argument) > 88:
            lines.append(" ")
        lines[-1] += f" {argument}"
    return (" `\n" if ON_WINDOWS else " \\\n").join(lines)


def _quoted(text: str) -> str:
    if not ON_WINDOWS:
        return shlex.quote(text)
    # PowerShell ends a string at typographic quotes too, and reads a bare 1.50 or 5kb as a number.
    is_bare = re.fullmatch(r"[A-Za-z][\w.=-]*|[1-9]\d{0,8}", text)
    return text if is_bare else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def python(result: Segmentation, *, compare_with: str | None = None) -> str:
    """`compare_with` is the file of the earlier model, for a result that is to be compared with one."""
    recipe = result.recipe
    settings = {"features": list(recipe.features or ()), **_settings(recipe)}
    lines = [
        "import segmentation as sg",
        "",
        "analysis = sg.analyze(",
        f"    {result.population.dataset.name!r},",
        *(f"    {name}={value!r}," for name, value in settings.items()),
        ")",
        f"result = analysis.at({result.model.fitted_k})",
    ]
    for edit in result.model.edits:
        if edit.is_merge:
            lines.append(f"result = result.merged({list(edit.segments)})")
        else:
            lines.append(f"result = result.split({edit.segments[0]}, into={len(edit.centres)})")
    for what, number, text in _words(result):
        lines.append(f"result = result.{'renamed' if what == 'name' else 'noted'}({number}, {text!r})")
    if compare_with:
        lines.append(f"result = result.beside(sg.Model.load({compare_with!r}))")
    if result.model.flags is not None:
        lines.append(f"result = result.flagged({list(result.model.flags)})")
    return "\n".join([*lines, "sg.save(result, 'results')"])


def _words(result: Segmentation) -> list[tuple[str, int, str]]:
    """Each "name" and "note" with its segment, in an order in which no two segments ever share a name."""
    segments = dict(enumerate(result.model.segments, 1))
    in_the_way = [
        ("name", number, numbered_name(segment.automatic_name, number))
        for number, segment in segments.items()
        if segment.name != segment.automatic_name in result.names[: number - 1]
    ]
    own = [
        (what, number, text)
        for number, segment in segments.items()
        for what, text in (("name", segment.own_name), ("note", segment.note))
        if text
    ]
    return list(dict.fromkeys([*in_the_way, *own]))


def _settings(recipe: Recipe) -> dict[str, Any]:
    """What differs from the defaults, but for the features."""
    settings = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"features", "read"})
    read = {name: value for name, value in asdict(recipe.read).items() if value is not None}
    return settings | ({"read": read} if read else {})


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "|".join(value) if all(isinstance(part, str) for part in value) else ";".join(map(repr, value))
    return str(value)
