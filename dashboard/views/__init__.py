"""The views, in the order of the job, and the parts of each."""

from collections.abc import Callable
from dataclasses import dataclass

from dashboard.components import Node
from dashboard.views import (
    choose,
    compare,
    data,
    export,
    files,
    labels,
    movement,
    opinions,
    profiles,
    restarts,
    score,
    segments,
    settings,
    stability,
    suspects,
    targets,
    typing_tool,
)
from dashboard.wiring import Page


@dataclass(frozen=True)
class Tab:
    title: str
    draw: Callable[[Page], Node]
    is_offered: Callable[[Page], bool] | None = None  # if only some tables call for it


@dataclass(frozen=True)
class View:
    title: str
    parts: dict[str, Tab]


VIEWS = {
    "data": View(
        "Data",
        {
            "": Tab("Check", data.draw),
            "settings": Tab("Settings", settings.draw),
            "open": Tab("Open another", files.draw),
        },
    ),
    "k": View("Choose k", {"": Tab("Choose k", choose.draw)}),
    "segments": View(
        "Segments",
        {
            "": Tab("Overview", segments.draw),
            "profiles": Tab("Profiles", profiles.draw),
            "targets": Tab("Targets", targets.draw),
            "compare": Tab("Compare", compare.draw),
            "movement": Tab("Movement", movement.draw),
        },
    ),
    "stability": View(
        "Stability",
        {
            "": Tab("Resampling", stability.draw),
            "restarts": Tab("Restarts", restarts.draw),
            "opinions": Tab("Second opinions", opinions.draw),
        },
    ),
    "labels": View(
        "Labels",
        {
            "": Tab("Label check", labels.draw),
            "peers": Tab("Against peers", suspects.draw, suspects.is_offered),
            "unusual": Tab("Unusual rows", suspects.draw_unusual),
        },
    ),
    "export": View(
        "Export",
        {
            "": Tab("Download", export.draw),
            "code": Tab("Code and SQL", export.draw_code),
            "score": Tab("Score new rows", score.draw),
            "typing": Tab("Typing tool", typing_tool.draw, typing_tool.is_offered),
        },
    ),
}
