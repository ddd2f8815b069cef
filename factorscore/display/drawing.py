"""Drawing a result, an estimate, a sweep, a comparison or a profile, whichever it is."""

import io
from collections.abc import Iterator

from rich.console import Console, RenderableType

from factorscore.display.changes import draw_comparison
from factorscore.display.estimates import draw_estimate
from factorscore.display.profiles import draw_profile
from factorscore.display.summary import draw_result
from factorscore.display.sweeps import draw_sweep
from factorscore.display.terminal import PLAIN_WIDTH, print_parts
from factorscore.insight.profiles.profile import Profile
from factorscore.monitoring.comparison import Comparison
from factorscore.results.displayable import Form
from factorscore.results.estimate import Estimate
from factorscore.results.result import Result
from factorscore.results.sweep import Sweep

_PAGE = '<pre style="line-height: 1.25; white-space: pre-wrap">{code}</pre>'


def draw(thing: object) -> Iterator[RenderableType]:
    match thing:
        case Result():
            return draw_result(thing)
        case Estimate():
            return draw_estimate(thing)
        case Sweep():
            return draw_sweep(thing)
        case Comparison():
            return draw_comparison(thing)
        case Profile():
            return draw_profile(thing)
    raise TypeError(f"cannot draw a {type(thing).__name__}")


def render(thing: object, form: Form) -> str:
    console = Console(file=io.StringIO(), width=PLAIN_WIDTH, record=True, force_jupyter=False)
    print_parts(console, draw(thing))
    if form == "html":
        return console.export_html(inline_styles=True, code_format=_PAGE)
    return console.export_text()
