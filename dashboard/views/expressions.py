"""Data: the derived columns and the filter's conditions, and the editor in which one is drafted.

A draft belongs to the browser tab until it is applied. Its expression is all that counts: the other
controls only write that.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Outcome, Page, option
from dashboard.workspace import Decisions
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.tables import Column

if TYPE_CHECKING:
    from segmentation.features.expressions.templates import How, Template

COLUMN, CONDITION = "column", "condition"
# The tab's options: which editor is open, what it replaces, its choices, and its two texts.
_OPEN, _OLD, _CHOICES, _TEXT, _NAME = (f"draft {part}" for part in ("of", "for", "choices", "text", "name"))
_CLOSED = dict.fromkeys((_OPEN, _OLD, _CHOICES, _TEXT, _NAME))
_MOST_TICKS = 60
_HELP = (
    "SQL: + - * /, comparisons, AND, OR, IN, BETWEEN, LIKE, IS NULL, CASE WHEN, COALESCE, ROUND, ABS, LEAST, "
    "GREATEST, LN, SQRT, LOWER, YEAR and others. Text takes 'single quotes', and a name with spaces "
    "[brackets]. One date minus another gives days. A blank in gives a blank out."
)


def _columns(page: Page) -> dict[str, Column]:
    """The file's and, unless the recipe is at fault, those that it makes."""
    found = dict(page.backend.table(page.saved, page.saved.recipe.read).columns)
    with suppress(SegmentationError):
        made = page.backend.analysis(page.saved).dataset.columns
        found |= {name: column for name, column in made.items() if name not in found}
    if page.chosen(_OPEN, "") == COLUMN:
        found.pop(page.chosen(_OLD, ""), None)
    return found


def _template(page: Page) -> "Template":
    """The choices, unless their expression has been typed over or has lost a column."""
    from segmentation.features.expressions.templates import Template

    draft, table = Template(**page.chosen(_CHOICES, {})), _columns(page)
    is_whole = table.keys() >= set(filter(None, draft.columns))
    return draft if is_whole and draft.expression(table) == page.chosen(_TEXT, "").strip() else Template()


@Action
def open_editor(page: Page, *, of: str, old: str = "") -> Outcome:
    from segmentation.features.expressions import templates

    text = page.saved.recipe.derive.get(old, "") if of == COLUMN else old
    among = templates.DERIVATIONS if of == COLUMN else templates.CONDITIONS
    found = templates.recognised(text, _columns(page), among)
    found = found.but(how="sum") if of == COLUMN and not old else found
    name = old if of == COLUMN else ""
    return Outcome(options={_OPEN: of, _OLD: old, _CHOICES: found.model_dump(), _TEXT: text, _NAME: name})


@Action
def close_editor(page: Page) -> Outcome:
    return Outcome(options=_CLOSED)


@Action
def choose(page: Page, *, part: str, value: Any, item: str = "") -> Outcome:
    from segmentation.features.expressions import templates

    draft, table = _template(page), _columns(page)
    if part in ("columns", "levels"):
        ticked = {*getattr(draft, part), item} if value else {*getattr(draft, part)} - {item}
        every = table if part == "columns" else templates.levels_of(table[draft.columns[0]])
        draft = draft.but(**{part: [name for name in every if name in ticked]})
    elif part == "how":
        is_condition = value in templates.CONDITIONS
        draft = templates.Template(how=value, columns=draft.columns if is_condition else ())
    elif part == "tested":
        hows = [how for how in templates.CONDITIONS if value and templates.suits(how, table[value])]
        draft = templates.Template(how=hows[0], columns=(value,)) if hows else templates.Template()
    elif part in ("first", "second"):
        both = dict(zip(("first", "second"), (*draft.columns, "", ""), strict=False)) | {part: value}
        draft = draft.but(columns=list(both.values())[: 2 if draft.how == "ratio" else 1])
    else:
        draft = draft.but(**{part: value.strip()})
    text = page.chosen(_TEXT, "") if draft.how == "typed" else draft.expression(table)
    return Outcome(options={_CHOICES: draft.model_dump(), _TEXT: text})


def _name(page: Page) -> str:
    is_column = page.chosen(_OPEN, "") == COLUMN
    return (" ".join(page.chosen(_NAME, "").split()) or _template(page).name()) if is_column else ""


def _drafted(page: Page, recipe: Recipe, name: str) -> tuple[Recipe, Recipe]:
    """The recipe with the draft, and one with the draft alone."""
    from segmentation.features.expressions import editing

    text, old = page.chosen(_TEXT, "").strip(), page.chosen(_OLD, "")
    if not text:
        raise SegmentationError("There is no expression yet; make the choices above it, or type one.")
    if page.chosen(_OPEN, "") == COLUMN:
        recipe = editing.with_derived(recipe, name, text, instead_of=old)
        return recipe, editing.alone(recipe, name=name)
    recipe = editing.with_condition(recipe, text, instead_of=old)
    return recipe, editing.alone(recipe, condition=text)


def _works(page: Page) -> bool:
    with suppress(SegmentationError):
        return page.backend.analysis(page.saved) is not None
    return False


def _settled(page: Page, decisions: Decisions, chosen: Recipe, said: list[str]) -> Decisions:
    """With the features following the proposal, and CURRENT_DATE fixed. A broken recipe may stay broken."""
    from segmentation.features.expressions import editing

    def explicit(recipe: Recipe) -> Recipe:
        given = decisions.but(chosen=recipe).recipe
        return page.backend.analysis(page.saved, given.but(features=None)).recipe

    gone = decisions.chosen.derive.keys() - chosen.derive.keys()
    try:
        after = explicit(chosen)
    except SegmentationError:
        if _works(page):
            raise
    else:
        with suppress(SegmentationError):
            before, proposed = explicit(decisions.chosen).features or (), after.features or ()
            # A column that has only got another name keeps the role that it had.
            renamed = chosen.derive.keys() - decisions.chosen.derive.keys() if gone else set()
            chosen, change = editing.features_after(chosen, before, [n for n in proposed if n not in renamed])
            said.append(change)
    labels = {name: positive for name, positive in decisions.earlier_labels.items() if name not in gone}
    return decisions.but(
        chosen=chosen.dated() if chosen.uses_today else chosen.but(today=None), earlier_labels=labels
    )


@Action
def apply_draft(page: Page) -> Outcome:
    from segmentation.features.expressions import editing

    name, said = _name(page), list[str]()

    def change(decisions: Decisions) -> Decisions:
        chosen, alone = _drafted(page, decisions.chosen, name)
        editing.preview(page.backend.table(page.saved, chosen.read), alone, name=name)
        after, old = _settled(page, decisions, chosen, said), page.chosen(_OLD, "")
        if name and name != old and decisions.chosen.derive.get(old) == chosen.derive[name]:
            with suppress(SegmentationError):
                return page.backend.renamed(page.saved.under(decisions), after)
        return after

    if page.chosen(_OPEN, ""):
        page.edit(f"the column {name}" if name else "the filter", change)
    return Outcome(options=_CLOSED, done="".join(said))


@Action
def remove(page: Page, *, of: str, old: str) -> Outcome:
    from segmentation.features.expressions import editing

    said = list[str]()

    def change(decisions: Decisions) -> Decisions:
        if of == COLUMN:
            return _settled(page, decisions, editing.without_derived(decisions.chosen, old), said)
        return _settled(page, decisions, editing.with_condition(decisions.chosen, "", instead_of=old), said)

    page.edit(f"removing the column {old}" if of == COLUMN else "removing a condition", change)
    return Outcome(options=_CLOSED if page.chosen(_OLD, "") == old else {}, done="".join(said))


@Action
def set_today(page: Page, *, value: str) -> None:
    page.edit_recipe("what CURRENT_DATE is", lambda recipe: recipe.but(today=value.strip() or date.today()))


def opener(of: str) -> Node:
    words = [ui.icon("plus-lg"), " Add a column"] if of == COLUMN else [ui.icon("funnel"), " Filter rows"]
    return ui.button(words, open_editor.key(of=of))


def listed(page: Page, of: str) -> Node:
    """Those that the recipe has, and the editor if it is open."""
    recipe, items = page.saved.recipe, dict[str, Node]()
    if of == COLUMN:
        items = {name: [html.Strong(name), " = ", text] for name, text in recipe.derive.items()}
    elif recipe.where:
        from segmentation.features.expressions.editing import conditions_of

        items = {text: text for text in conditions_of(recipe)}
    pills: list[Node] = [
        html.Div(
            [
                html.Code(shown, className="clipped", title=recipe.derive[old] if of == COLUMN else old),
                ui.button(
                    ui.icon("pencil"), open_editor.key(of=of, old=old), kind="bare", hint=f"Edit {old}"
                ),
                ui.button(ui.icon("x-lg"), remove.key(of=of, old=old), kind="bare", hint=f"Remove {old}"),
            ],
            className="expression",
        )
        for old, shown in items.items()
    ]
    if pills and of == CONDITION:
        pills.insert(0, html.Span("Keep rows where", className="caption"))
    if recipe.uses_today and of == (COLUMN if recipe.but(where=None).uses_today else CONDITION):
        pills.append(ui.entry("CURRENT_DATE is", set_today.key(), recipe.today or date.today()))
    editor = _editor(page, of) if page.chosen(_OPEN, "") == of else None
    return ui.contents([html.Div(pills, className="tools expressions") if pills else None, editor])


def repairs(page: Page) -> Node:
    """For a recipe that does not work, in which an expression may be the cause."""
    recipe = page.saved.recipe
    if not (recipe.where or recipe.derive):
        return None
    with suppress(SegmentationError):
        return ui.card("Derived columns and the filter", listed(page, COLUMN), listed(page, CONDITION))
    return None


def _editor(page: Page, of: str) -> Node:
    draft, table = _template(page), _columns(page)
    fields, ticks = (
        _column_choices(draft, table, _scored(page)) if of == COLUMN else _condition_choices(draft, table)
    )
    example = "e.g. price * quantity" if of == COLUMN else "e.g. tenure > 12 OR plan = 'Gold'"
    texts = [ui.entry("Expression", option(_TEXT), page.chosen(_TEXT, ""), placeholder=example)]
    if of == COLUMN:
        texts.insert(0, ui.entry("Name", option(_NAME), page.chosen(_NAME, ""), placeholder=draft.name()))
    is_new = of == COLUMN and not page.chosen(_OLD, "")
    buttons = [
        ui.button("Add the column" if is_new else "Apply", apply_draft.key(), kind="primary"),
        ui.button("Cancel", close_editor.key()),
    ]
    return html.Div(
        [
            html.Div([*fields, ui.info(_HELP)], className="tools"),
            html.Div(ticks, className="tools ticks") if ticks else None,
            html.Div([*texts, *buttons], className="draft-line"),
            html.Div(page.later(lambda: _preview(page), small=True), className="preview", role="status"),
        ],
        className="draft",
    )


def _picker(label: str, part: str, chosen: str, table: dict[str, Column], how: "How") -> Node:
    from segmentation.features.expressions.templates import suits

    names = {name: name for name, column in table.items() if suits(how, column)}
    return ui.select(
        label, choose.key(part=part), {"": "Choose" if names else "No column suits"} | names, chosen
    )


def _ticks(part: str, every: list[str], ticked: tuple[str, ...]) -> list[Node]:
    shown = [item for at, item in enumerate(every) if at < _MOST_TICKS or item in ticked]
    boxes = [ui.switch(item, choose.key(part=part, item=item), item in ticked) for item in shown]
    more = len(every) - len(shown)
    return [*boxes, ui.aside(f"and {more:,} more, which you can type below.")] if more else boxes


def _scored(page: Page) -> Collection[str]:
    """Ordered answers, whose words add up as their scores."""
    return page.backend.analysis(page.saved).population.questionnaire.orders if _works(page) else ()


def _column_choices(
    draft: "Template", table: dict[str, Column], scored: Collection[str]
) -> tuple[list[Node], list[Node]]:
    from segmentation.features.expressions.templates import DERIVATIONS, suits

    fields = [
        ui.select("Make", choose.key(part="how"), {str(h): w for h, w in DERIVATIONS.items()}, draft.how)
    ]
    first, second, *_ = *draft.columns, "", ""
    if draft.how == "ratio":
        fields.append(_picker("Divide", "first", first, table, "ratio"))
        fields.append(_picker("by", "second", second, table, "ratio"))
    elif draft.how == "years":
        fields.append(_picker("Date or year", "first", first, table, "years"))
    summable = [
        n for n, column in table.items() if draft.how == "sum" and (n in scored or suits("sum", column))
    ]
    return fields, _ticks("columns", summable, draft.columns)


def _condition_choices(draft: "Template", table: dict[str, Column]) -> tuple[list[Node], list[Node]]:
    from segmentation.features.expressions.templates import CONDITIONS, levels_of, suits

    name = next(iter(draft.columns), "")
    fields = [_picker("Column", "tested", name, table, "filled")]
    if not name:
        return fields, []
    hows = {str(how): words for how, words in CONDITIONS.items() if suits(how, table[name])}
    fields.append(ui.select("is", choose.key(part="how"), hows, draft.how))
    if draft.how == "range":
        hint = "2026-01-31" if table[name].kind == "date" else "Any"
        fields.append(ui.entry("from", choose.key(part="low"), draft.low, placeholder=hint))
        fields.append(ui.entry("to", choose.key(part="high"), draft.high, placeholder=hint))
    return fields, _ticks(
        "levels", list(levels_of(table[name])), draft.levels
    ) if draft.how == "levels" else []


def _preview(page: Page) -> Node:
    from segmentation.features.expressions import editing

    if not page.chosen(_TEXT, "").strip():
        return None
    name = _name(page) or ("new column" if page.chosen(_OPEN, "") == COLUMN else "")
    try:
        whole, alone = _drafted(page, page.saved.recipe, name)
        table = page.backend.table(page.saved, whole.read)
        found = editing.preview(table, whole if _works(page) else alone, name=name)
    except SegmentationError as error:
        return html.P(error.worded(options=False), className="fault")
    shown = {n.text for n in page.backend.analysis(page.saved).dataset.notices} if _works(page) else set()
    news = (ui.aside(n.worded(options=False)) for n in found.notices if n.text not in shown)
    return [html.P(found.text), *news]
