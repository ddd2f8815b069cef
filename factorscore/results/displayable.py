"""Results can be printed, yet know nothing of how they are drawn."""

from collections.abc import Callable
from typing import ClassVar, Literal

Form = Literal["text", "html"]


class Displayable:
    """Shows itself in a terminal or a notebook. The package sets `render` when it is imported."""

    render: ClassVar[Callable[["Displayable", Form], str]]

    def __str__(self) -> str:
        return self.render("text")

    def _repr_html_(self) -> str:
        return self.render("html")
