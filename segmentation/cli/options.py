"""Options that several commands share, and NAME=VALUE pairs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import typer

from segmentation.core.notices import SegmentationError
from segmentation.core.settings import Setting, settings_of
from segmentation.features.recipe import ColumnChoice, Recipe


def option(panel: str, text: str, *names: str) -> Any:
    # Rich would take words in square brackets for markup, and leave them out.
    text = text.replace("[", r"\[")
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


File = Annotated[
    str,
    typer.Argument(
        help="A CSV, Excel, ODS, Parquet, SPSS or Stata file, or a folder of Parquet files.", metavar="FILE"
    ),
]
ModelFile = Annotated[str, typer.Argument(help="A model.json written by fit.", metavar="MODEL")]
SchedulerOption = Annotated[str | None, option("Dask", 'For a folder: an address, or "local" (the default).')]


def cluster(file: str, scheduler: str | None) -> AbstractContextManager[object]:
    """The Dask cluster to work on; none for a single file."""
    if not Path(file).is_dir():
        if scheduler:
            raise SegmentationError(
                f"{file} is not a folder of Parquet files; give one, or leave out --scheduler."
            )
        return nullcontext()
    from segmentation.tables.folder import list_parts

    # Refusing a wrong folder should take neither Dask nor the time to start its workers.
    list_parts(Path(file))
    from segmentation.partitioned.cluster import connected

    return connected(scheduler or "local")


def from_settings(**records: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each setting of these records.

    The keyword is one of the command's parameters, and receives the record's options that were given.
    """
    declared = {parameter: settings_of(record) for parameter, record in records.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            for parameter, settings in declared.items():
                found = {name: values.pop(setting.option) for name, setting in settings.items()}
                values[parameter] = {name: value for name, value in found.items() if value is not None}
            command(**values)

        listed = []
        for name, parameter in signature(command).parameters.items():
            if name in records:
                listed += [_parameter(records[name], *item) for item in declared[name].items()]
            else:
                listed.append(parameter)
        # Typer reads a command's options from these two.
        vars(run)["__signature__"] = Signature(listed)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
        return run

    return decorate


def _parameter(record: Any, name: str, setting: Setting) -> Parameter:
    kind, text = setting.kind, setting.help
    if record is ColumnChoice:
        kind = list[str]
    elif kind not in (bool, int, float) and get_origin(kind) is not Literal:
        kind = str
    if record is Recipe and (default := record.model_fields[name].default) is not None:
        text += f" Default: {setting.in_words(default).lower()}."
    annotation = Annotated[kind | None, option(setting.group, text)]  # type: ignore[valid-type]
    return Parameter(setting.option, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def pairs(flag: str, texts: list[str] | None, *, free_value: bool = False) -> Iterator[tuple[str, str]]:
    """Split NAME=VALUE. A name may hold "=", unless the value is free text and may do so itself."""
    for text in texts or ():
        name, sign, value = text.partition("=") if free_value else text.rpartition("=")
        if not (name and sign):
            raise SegmentationError(
                f'{flag} got "{text}" without a name and a value; write it as NAME=VALUE.'
            )
        yield name, value
