"""Setting the order of a column's or a battery's answers, by moving them."""

from collections.abc import Callable, Sequence

from dash import html

from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page, option
from segmentation.core.notices import Notice, SegmentationError
from segmentation.features.answers.order import MOST_ANSWERS, answers_of, key
from segmentation.features.population import Population
from segmentation.features.recipe import Recipe

# The answers in order, and those that are blank.
Listed = tuple[list[str], list[str]]


def columns_of(population: Population, *, column: str = "", battery: str = "") -> Sequence[str]:
    if column:
        return [column]
    if found := next((b for b in population.questionnaire.batteries if b.name == battery), None):
        return found.columns
    raise SegmentationError(f'"{battery}" is no longer a battery; look at the columns again.')


def _listed(population: Population, names: Sequence[str]) -> Listed:
    asked = population.questionnaire
    held = [answers_of(population.kept.dataset.columns[n], population.variable(n).unknown) for n in names]
    answers = {key(answer): answer for found in sorted(held, key=len, reverse=True) for answer in found}
    if order := asked.orders.get(names[0]):
        return list(order.labels), [answer for text, answer in answers.items() if text not in order.spellings]
    return list(answers.values()), []


def _store(page: Page, where: dict[str, str], levels: Callable[[Listed], Sequence[str] | None]) -> None:
    population = page.backend.analysis(page.saved).population
    names = columns_of(population, **where)
    chosen = levels(_listed(population, names))

    def change(recipe: Recipe) -> Recipe:
        for name in names:
            recipe = recipe.with_column(name, levels=chosen, categorical=False)
        return recipe

    page.edit_recipe(f"the order of {''.join(where.values())}", change)


def _levels(ordered: list[str], blank: list[str]) -> list[str]:
    if len(ordered) < 2:
        raise SegmentationError("An order needs two answers or more; choose No order instead.")
    return [*ordered, *(f"[{answer}]" for answer in blank)]


@Action
def move(page: Page, *, answer: str, by: int, **where: str) -> None:
    def moved(listed: Listed) -> list[str]:
        ordered, blank = listed
        if answer in ordered:
            at = ordered.index(answer)
            ordered.insert(max(0, at + by), ordered.pop(at))
        return _levels(ordered, blank)

    _store(page, where, moved)


@Action
def set_blank(page: Page, *, answer: str, is_blank: bool, **where: str) -> None:
    def changed(listed: Listed) -> list[str]:
        ordered, blank = ([other for other in part if other != answer] for part in listed)
        (blank if is_blank else ordered).append(answer)
        return _levels(ordered, blank)

    _store(page, where, changed)


@Action
def set_order(page: Page, *, how: str, **where: str) -> None:
    ways: dict[str, Callable[[Listed], Sequence[str] | None]] = {
        "as listed": lambda listed: _levels(*listed),
        "reversed": lambda listed: _levels(listed[0][::-1], listed[1]),
        "none": lambda listed: (),
        "automatic": lambda listed: None,
    }
    _store(page, where, ways[how])


@Action
def centre(page: Page, *, value: bool, of: str = "") -> None:
    """`of` only tells one battery's switch from another's."""
    page.edit_recipe("centring the answers", lambda recipe: recipe.but(centre_answers=value))


@Action
def find_orders(page: Page) -> None:
    page.edit_recipe("finding the ordered answers", lambda recipe: recipe.but(unordered=False))


def centring(recipe: Recipe, notices: Sequence[Notice]) -> Node:
    """Under a notice that the segments differ in their use of the scale; and then the way back."""
    if recipe.centre_answers:
        said = html.Span("Answers are measured from each respondent's own average.", className="aside")
        return html.Div([said, ui.button("Stop centring", centre.key(value=False))], className="tools")
    is_offered = any(notice.code == "scale_use" for notice in notices)
    offer = ui.button("Centre each respondent's answers", centre.key(value=True))
    return html.Div(offer, className="tools") if is_offered else None


def editor(page: Page, population: Population, **where: str) -> Node:
    """`where` names a `column` or a `battery`. Only the one that is being changed is drawn in full."""
    names = columns_of(population, **where)
    first = population.kept.dataset.columns[names[0]]
    order = population.questionnaire.orders.get(first.name)
    # Amounts have an order already, and ticks need none.
    if not order and (first.kind != "text" or not 3 <= len(first.tally[1]) <= MOST_ANSWERS):
        return _restore(population, names, where)
    own = " ".join([*where, *where.values()])
    if page.chosen("order", "") != own:
        label = "Change the order" if order else "Put the answers in order"
        return html.Div(ui.button(label, option("order") | {"value": own}), className="tools")
    ordered, blank = _listed(population, names)
    scores = [f"{score:g}" for score in order.scores] if order else [""] * len(ordered)
    steps = [
        _step(answer, score, where, can_rise=at > 0, can_fall=at < len(ordered) - 1)
        for at, (answer, score) in enumerate(zip(ordered, scores, strict=True))
    ]
    steps += [_blank(answer, where) for answer in blank]
    tools = [
        None
        if order
        else ui.button("Use this order", set_order.key(how="as listed", **where), kind="primary"),
        ui.button("Reverse", set_order.key(how="reversed", **where)),
        ui.button("No order", set_order.key(how="none", **where)) if order else None,
        _restore(population, names, where),
        ui.button("Done", option("order") | {"value": ""}),
    ]
    return html.Div([html.Ol(steps), html.Div(tools, className="tools")], className="order")


def _restore(population: Population, names: Sequence[str], where: dict[str, str]) -> Node:
    is_own = any(population.recipe.choice(name).levels is not None for name in names)
    return ui.button("Automatic order", set_order.key(how="automatic", **where)) if is_own else None


def _step(answer: str, score: str, where: dict[str, str], *, can_rise: bool, can_fall: bool) -> Node:
    arrows = [
        ui.button(
            ui.icon(f"arrow-{way}"),
            move.key(answer=answer, by=by, **where),
            hint=f"Move {answer} {way}",
            disabled=not can_move,
        )
        for way, by, can_move in (("up", -1, can_rise), ("down", 1, can_fall))
    ]
    drop = set_blank.key(answer=answer, is_blank=True, **where)
    tools = [*arrows, ui.button(ui.icon("x-lg"), drop, hint=f"Count {answer} as blank")]
    return html.Li([html.Span(score, className="score"), html.Span(answer, className="answer"), *tools])


def _blank(answer: str, where: dict[str, str]) -> Node:
    back = set_blank.key(answer=answer, is_blank=False, **where)
    parts = [html.Span("–", className="score"), html.Span(f"{answer} (blank)", className="answer")]
    return html.Li(
        [*parts, ui.button(ui.icon("plus-lg"), back, hint=f"Give {answer} a place")], className="blank"
    )
