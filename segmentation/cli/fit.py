"""`segmentation fit`."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from segmentation.cli import console, edits, options
from segmentation.cli.options import option, pairs
from segmentation.core.notices import Option, SegmentationError
from segmentation.core.read_options import ReadOptions
from segmentation.core.settings import settings_of
from segmentation.core.threads import working_ahead
from segmentation.features.recipe import COLUMNS, MAIN, RFM, ColumnChoice, Recipe, Transactions

if TYPE_CHECKING:
    from segmentation.export.files import Writer
    from segmentation.result import Segmentation
    from segmentation.tables import Dataset

OUT = "Output"
Many = list[str] | None


@options.from_settings(settings=Recipe, choices=ColumnChoice, parts=Transactions, reading=ReadOptions)
def fit(
    ctx: typer.Context,
    file: options.File,
    *,
    feature: Annotated[Many, option(MAIN, "A column to segment on; repeat it. Default: proposed.")] = None,
    derive: Annotated[Many, option(MAIN, 'A new column: "spend=wines + fruit"; repeat it.')] = None,
    k: Annotated[int | None, option(MAIN, "The number of segments. Default: suggested.", "--k")] = None,
    merge: Annotated[Many, option(MAIN, "Merge segments: 2+4. Merges and splits apply in order.")] = None,
    split: Annotated[Many, option(MAIN, "Split a segment into so many parts: 1=2.")] = None,
    recipe: Annotated[str | None, option(MAIN, "A saved recipe; other options override it.")] = None,
    from_model: Annotated[
        str | None, option(MAIN, "Refit a model's recipe, k and edits, keeping its names.")
    ] = None,
    out: Annotated[str | None, option(OUT, "A folder for the rows, segments, model and report.")] = None,
    table_format: Annotated[
        Literal["csv", "xlsx", "parquet", "sav"],
        option(OUT, "Of the tables; sav is the rows for SPSS.", "--format"),
    ] = "csv",
    segment: Annotated[int | None, option(OUT, "Write the rows of this segment only.")] = None,
    slides: Annotated[bool, option(OUT, "Write slides.pptx too.", "--slides")] = False,
    typing_tool: Annotated[
        int | None, option(OUT, "Find so many questions that recover the segments; writes typing.xlsx.")
    ] = None,
    as_json: Annotated[bool, option(OUT, "Print the summary as JSON.", "--json")] = False,
    flag: Annotated[
        list[int] | None, option(OUT, "A segment to score against the label; repeat it, or 0 for none.")
    ] = None,
    compare_with: Annotated[
        str | None, option(OUT, "An earlier model to set these segments against.")
    ] = None,
    save_recipe: Annotated[str | None, option(OUT, "A file to save the recipe to.")] = None,
    name: Annotated[Many, option(OUT, "Name a segment: 1=Bargains.")] = None,
    note: Annotated[Many, option(OUT, "Write a note on a segment: 1=TEXT.")] = None,
    yes_no: Annotated[bool, option(COLUMNS, "Segment on the yes/no columns.", "--yes-no")] = False,
    choices: dict[str, list[str]],
    settings: dict[str, Any],
    rfm: Annotated[bool, option(RFM, "Segment customers, finding these columns by name.", "--rfm")] = False,
    parts: dict[str, str],
    reading: dict[str, Any],
    scheduler: options.SchedulerOption = None,
) -> None:
    """Find, name and judge the segments of a table."""
    with console.showing_progress(), options.cluster(file, scheduler):
        steps = edits.steps(ctx, merge, split)
        base = Recipe.load(recipe) if recipe else Recipe()
        read = replace(base.read, **reading)
        # A model has a say in how a file is read.
        source = file if from_model else _read_while_loading(file, read)

        import segmentation as sg
        from segmentation.analysis import open_table
        from segmentation.description import peers
        from segmentation.features.population import Population
        from segmentation.features.roles import yes_no_columns

        earlier = sg.Model.load(from_model) if from_model else None
        compared = sg.Model.load(compare_with) if compare_with else None
        inputs = [path for path in (file, from_model, compare_with) if path]
        value = settings.get("peers", (earlier.recipe if earlier and not recipe else base).peers)
        extras = _extras(out, slides=slides, questions=typing_tool, suspects=bool(value))
        _check_outputs(out, save_recipe, table_format, inputs, extras)
        dataset, analyse = open_table(source, read, seed=abs(settings.get("seed", base.seed)), after=earlier)
        if earlier:
            read = earlier.reading(dataset, read)
            base = base if recipe else earlier.recipe_for(dataset, read)
        if parts or rfm:
            settings["transactions"] = (base.transactions or Transactions()).but(**parts)
        settings["derive"] = base.derive | dict(pairs("--derive", derive, free_value=True))
        base = _with_choices(base, choices).with_label(settings.pop("label", None) or base.label)
        base = base.but(**settings, read=read)
        if yes_no:
            feature = [*(feature or ()), *yes_no_columns(Population(dataset, base).roles)]
        analysis = analyse(base if feature is None else base.but(features=feature))
        if analysis.recipe.peers:
            peers.check(analysis.population, analysis.recipe.peers)
        with analysis.working_ahead(_load_report):
            result = analysis.at(earlier.fitted_k if earlier and k is None else k, after=earlier)
        for step in steps:
            result = step(result)
        for number, text in pairs("--name", name, free_value=True):
            result = result.renamed(_segment_number(number), text)
        for number, text in pairs("--note", note, free_value=True):
            result = result.noted(_segment_number(number), text)
        if flag:
            result = result.flagged([] if flag == [0] else flag)
        if result.recipe.across or result.recipe.up:
            from segmentation.figures.measures import check_axes

            check_axes(result)
        if compared:
            result = result.beside(compared)
        typing = {} if typing_tool is None else {"typing_tool": result.typing_tool(typing_tool).summary()}
        files: dict[str, Any] = {"format": table_format, "extras": extras, "inputs": inputs}
        written = sg.save(result, out, segment=segment, **files) if out else []
        summary = result.summary() | typing
        if save_recipe:
            analysis.recipe.save(save_recipe)
    if as_json:
        print(json.dumps(summary, indent=2, allow_nan=False))
    else:
        _show(result)
        if typing_tool is not None:
            _show_typing(result, typing_tool)
    if written:
        console.say(f"Wrote {', '.join(path.name for path in written)} to {out}", aside=True)


def _read_while_loading(file: str, read: ReadOptions) -> "Dataset | str":
    """The table, read while the rest of the library loads; a folder stays as it is."""
    from segmentation import tables

    if tables.is_partitioned(file):
        return file
    with working_ahead(partial(import_module, "segmentation.analysis")):
        return tables.read(file, read)


def _load_report() -> None:
    """With the charts and tables, which the terminal needs too."""
    from segmentation.export import report

    report.template()


def _extras(out: str | None, *, slides: bool, questions: int | None, suspects: bool) -> "dict[str, Writer]":
    """The files that are written only when asked for."""
    from segmentation.export.files import FILES

    if slides and not out:
        raise SegmentationError("--slides writes into a folder; name one with --out.")
    extras = {
        name: FILES[name]
        for name, is_asked in (("suspects.csv", suspects), ("slides.pptx", slides))
        if is_asked
    }
    if questions is not None:
        extras["typing.xlsx"] = lambda result, _, path: result.typing_tool(questions).write(path)
    return extras


def _check_outputs(
    out: str | None, save_recipe: str | None, table_format: str, inputs: list[str], extras: Iterable[str]
) -> None:
    """Before the fit, so that nobody waits for a result that cannot be kept."""
    from segmentation import export

    taken = []
    if out:
        output = export.fit_folder(
            out, format=table_format, partitioned=Path(inputs[0]).is_dir(), extras=extras, inputs=inputs
        )
        output.check()
        taken = [path.resolve() for path in (output.folder, *output.paths)]
    if save_recipe:
        export.refuse_to_overwrite(save_recipe, *inputs)
        if Path(save_recipe).resolve() in taken:
            raise SegmentationError(f"--out writes {save_recipe} too; give --save-recipe another name.")


def _with_choices(recipe: Recipe, choices: dict[str, list[str]]) -> Recipe:
    categories = choices.pop("categorical", [])
    for field, texts in choices.items():
        flag = Option(settings_of(ColumnChoice)[field].option).flag
        for column, value in pairs(flag, texts, free_value=field in ("alias", "levels")):
            if field == "role" and recipe.features is not None:
                recipe = recipe.with_role(column, value)
            else:
                recipe = recipe.with_column(column, **{field: value})
    for column in categories:
        recipe = recipe.with_column(column, categorical=True)
    return recipe


def _segment_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise SegmentationError(f'"{text}" is not the number of a segment; write it like 1=Bargains.')
    return int(text)


def _show_typing(result: "Segmentation", questions: int) -> None:
    from segmentation.figures.typing_tool import asked

    console.say(f"Typing tool. {result.typing_tool(questions).finding}")
    console.show_blocks(asked.blocks(result, questions=questions))


def _show(result: "Segmentation") -> None:
    from segmentation.core import phrases
    from segmentation.description.summary import brief_columns
    from segmentation.figures import labels
    from segmentation.figures.contents import CHAPTERS
    from segmentation.figures.sections import Block, Output
    from segmentation.figures.tables import of_columns

    findings = result.findings()
    console.say(findings.pop("segments"))
    if edited := result.model.edits_in_words():
        console.say(edited)
    console.say(f"Features: {phrases.listing(result.recipe.features or (), most=20)}.")
    console.show_table(of_columns(brief_columns(result)))
    # A table follows the finding that it bears out.
    after: dict[str | None, list[Block]] = defaultdict(list)
    for chapter in CHAPTERS:
        topic = next((topic for topic in chapter.topics if topic in findings), None)
        after[topic] += chain(*chapter.built(result, Output.TERMINAL).values())
    if result.model.flags is not None:
        after["label"] += labels.flagging.blocks(result)
    console.show_blocks(after[None])
    for topic, text in findings.items():
        console.show_blocks([text, *after[topic]])
    console.say("")
    console.show_notices(result.notices())
