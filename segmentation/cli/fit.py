"""`segmentation fit`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from segmentation.cli import console, options
from segmentation.cli.options import given, option, pairs
from segmentation.core.notices import SegmentationError

if TYPE_CHECKING:
    from segmentation.features.recipe import Recipe
    from segmentation.result import Segmentation

MAIN, OUT, COLUMNS, FITTING, RFM = "Main", "Output", "Columns", "Fitting", "Transactions to customers"
Many = list[str] | None


def fit(
    file: options.File,
    feature: Annotated[Many, option(MAIN, "A column to segment on; repeat it. Default: proposed.")] = None,
    label: Annotated[
        str | None, option(MAIN, "A column, such as fraud, to check the segments against.")
    ] = None,
    k: Annotated[int | None, option(MAIN, "The number of segments. Default: suggested.", "--k")] = None,
    recipe: Annotated[str | None, option(MAIN, "A saved recipe; other options override it.")] = None,
    from_model: Annotated[
        str | None, option(MAIN, "Refit a model's recipe and k, keeping its names.")
    ] = None,
    out: Annotated[str | None, option(OUT, "A folder for the rows, segments, model and report.")] = None,
    table_format: Annotated[
        Literal["csv", "xlsx", "parquet"], option(OUT, "Of the tables.", "--format")
    ] = "csv",
    segment: Annotated[int | None, option(OUT, "Write the rows of this segment only.")] = None,
    as_json: Annotated[bool, option(OUT, "Print the summary as JSON.", "--json")] = False,
    flag: Annotated[
        list[int] | None, option(OUT, "With --json, a segment to score as flagged; repeat it.")
    ] = None,
    save_recipe: Annotated[str | None, option(OUT, "A file to save the recipe to.")] = None,
    name: Annotated[Many, option(OUT, "Name a segment: 1=Bargains.")] = None,
    note: Annotated[Many, option(OUT, "Write a note on a segment: 1=TEXT.")] = None,
    positive: Annotated[str | None, option(COLUMNS, "The class of the label to look for.")] = None,
    total: Annotated[str | None, option(COLUMNS, "A column, such as revenue, to share out.")] = None,
    yes_no: Annotated[bool, option(COLUMNS, "Segment on the yes/no columns.", "--yes-no")] = False,
    role: Annotated[Many, option(COLUMNS, "NAME=descriptor, id or ignored.")] = None,
    category: Annotated[Many, option(COLUMNS, "Treat a column's numbers as categories.")] = None,
    weight: Annotated[Many, option(COLUMNS, "NAME=2 makes a feature count double.")] = None,
    alias: Annotated[Many, option(COLUMNS, "NAME=TEXT: what to call a column.")] = None,
    unknown: Annotated[Many, option(COLUMNS, "NAME=0;999: values that mean blank; NAME= for none.")] = None,
    log: Annotated[Many, option(COLUMNS, "NAME=none, scaled or plain.")] = None,
    cap_column: Annotated[Many, option(COLUMNS, "NAME=yes or no: cap one feature's extremes.")] = None,
    cap: Annotated[bool | None, option(COLUMNS, "Cap extreme values. Default: on.", "--cap/--no-cap")] = None,
    scale: Annotated[
        bool | None, option(COLUMNS, "Scale features. Default: on.", "--scale/--no-scale")
    ] = None,
    reference_date: Annotated[str | None, option(COLUMNS, "Count days before this YYYY-MM-DD.")] = None,
    k_max: Annotated[int | None, option(FITTING, "The largest k to compare. Default: 10.")] = None,
    restarts: Annotated[int | None, option(FITTING, "Independent starts for each k. Default: 10.")] = None,
    seed: Annotated[int | None, option(FITTING, "The random seed. Default: 0.")] = None,
    init: Annotated[Literal["k-means++", "random"] | None, option(FITTING, "How starts are chosen.")] = None,
    resampling: Annotated[
        Literal["bootstrap", "drop"] | None, option(FITTING, "For segment stability.")
    ] = None,
    rfm: Annotated[bool, option(RFM, "Segment customers, finding these columns by name.", "--rfm")] = False,
    customer: Annotated[str | None, option(RFM, "The customer column.")] = None,
    date: Annotated[str | None, option(RFM, "The date column.")] = None,
    amount: Annotated[str | None, option(RFM, "The amount column.")] = None,
    quantity: Annotated[str | None, option(RFM, "With --price, in place of an amount.")] = None,
    price: Annotated[str | None, option(RFM, "The unit price column.")] = None,
    order: Annotated[str | None, option(RFM, "The order column. Default: one order a day.")] = None,
    returns: Annotated[Literal["subtract", "ignore"] | None, option(RFM, "Negative amounts.")] = None,
    separator: options.SeparatorOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
    header_row: options.HeaderRowOption = None,
    decimal: options.DecimalOption = None,
    date_order: options.DateOrderOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Find, name and judge the segments of a table."""
    with console.showing_progress(), options.cluster(file, scheduler):
        import segmentation as sg
        from segmentation import api
        from segmentation.features.roles import assign_roles, yes_no_columns

        inputs = [path for path in (file, from_model) if path]
        _check_outputs(out, save_recipe, table_format, inputs)
        earlier = sg.Model.load(from_model) if from_model else None
        base = sg.Recipe.load(recipe) if recipe else sg.Recipe()
        reading = given(separator=separator, encoding=encoding, sheet=sheet, header_row=header_row)
        read = replace(base.read, **reading, **given(decimal=decimal, date_order=date_order))
        dataset, analyse = api.open_table(
            file, read, seed=abs(base.seed if seed is None else seed), after=earlier
        )
        if earlier:
            read = earlier.reading(dataset, read)
            base = base if recipe else earlier.recipe_for(dataset, read)
        settings = given(
            k_max=k_max, restarts=restarts, seed=seed, init=init, resampling=resampling, total=total
        )
        settings |= given(cap=cap, scale=scale, reference_date=reference_date, positive=positive, read=read)
        parts = given(customer=customer, date=date, amount=amount, quantity=quantity, price=price)
        if (parts := parts | given(order=order, returns=returns)) or rfm:
            settings["transactions"] = (base.transactions or sg.Transactions()).but(**parts)
        base = _with_choices(
            base, category, role=role, weight=weight, log=log, cap=cap_column, alias=alias, unknown=unknown
        )
        base = base.with_label(label or base.label)
        if yes_no:
            feature = [*(feature or ()), *yes_no_columns(assign_roles(dataset, base))]
        analysis = analyse(base.but(**settings, **given(features=feature)))
        result = analysis.at(earlier.k if earlier and k is None else k, after=earlier)
        for number, text in pairs("--name", name, free_value=True):
            result = result.renamed(_segment_number(number), text)
        for number, text in pairs("--note", note, free_value=True):
            result = result.noted(_segment_number(number), text)
        summary = result.summary(flagged=flag)
        written = sg.save(result, out, format=table_format, segment=segment, inputs=inputs) if out else []
        if save_recipe:
            analysis.recipe.save(save_recipe)
    if as_json:
        print(json.dumps(summary, indent=2, allow_nan=False))
    else:
        _show(result)
    if written:
        console.say(f"Wrote {', '.join(path.name for path in written)} to {out}", aside=True)


def _check_outputs(out: str | None, save_recipe: str | None, table_format: str, inputs: list[str]) -> None:
    """Before the fit, so that nobody waits for a result that cannot be kept."""
    from segmentation import export

    taken = []
    if out:
        output = export.fit_folder(
            out, format=table_format, partitioned=Path(inputs[0]).is_dir(), inputs=inputs
        )
        output.check()
        taken = [path.resolve() for path in (output.folder, *output.paths)]
    if save_recipe:
        export.refuse_to_overwrite(save_recipe, *inputs)
        if Path(save_recipe).resolve() in taken:
            raise SegmentationError(f"--out writes {save_recipe} too; give --save-recipe another name.")


def _with_choices(recipe: "Recipe", categories: Many, **texts: Many) -> "Recipe":
    for field, given_texts in texts.items():
        flag = "--cap-column" if field == "cap" else f"--{field}"
        for column, value in pairs(flag, given_texts, free_value=field == "alias"):
            if field == "role" and recipe.features is not None:
                recipe = recipe.with_role(column, value)
            else:
                recipe = recipe.with_column(column, **{field: value})
    for column in categories or ():
        recipe = recipe.with_column(column, categorical=True)
    return recipe


def _segment_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise SegmentationError(f'"{text}" is not the number of a segment; write it like 1=Bargains.')
    return int(text)


def _show(result: "Segmentation") -> None:
    from segmentation import summary
    from segmentation.core import phrases

    headline, *others = result.findings().values()
    console.say(headline)
    console.say(f"Features: {phrases.listing(result.analysis.recipe.features or (), most=20)}.")
    console.show_table(summary.brief_table(result))
    for text in others:
        console.say(text)
    console.say("")
    console.show_notices(result.notices())
