"""Draw factors, fields or paragraphs in two dimensions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypedDict

from factorscore.cli.options import StoredOptions, add_results, given
from factorscore.cli.parser import Parser, whole_number
from factorscore.cli.status import DONE
from factorscore.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from factorscore.insight.maps import Map

POINTS_SHOWN = 20


class MapOptions(TypedDict, total=False):
    of: str
    method: str
    round: int
    seed: int


class Options(StoredOptions, MapOptions, total=False):
    plot: str
    table: str


def add_options(parser: Parser) -> None:
    section = add_results(parser)
    section.add("--of", "WHAT", "what to draw: factors (default), fields or paragraphs")
    section.add("--method", "NAME", "how to place the points: pca (default), mds or tsne")
    section.add(
        "--round", "N", "the round whose fields or paragraphs are drawn (default: 1)", type=int
    )
    section.add(
        "--seed", "N", "the seed of the sample and the layout (default: 42)", type=whole_number
    )
    section.add("--plot", "FILE", "draw it into a .png or .svg file")
    section.add("--table", "FILE", "write the coordinates to a .parquet file")
    section.switch("--json", "print the coordinates as JSON")


def run(options: Options) -> int:
    from factorscore.cli.output import print_drawn, print_json
    from factorscore.display.pictures import picture_form, plot
    from factorscore.insight.maps import make_map
    from factorscore.io.locations import reporting
    from factorscore.store.folder import Folder
    from factorscore.store.loading import open_latest

    if "plot" in options:
        picture_form(options["plot"])
    if not options.get("table", ".parquet").endswith(".parquet"):
        raise InputError("--table takes a .parquet file. For text, use --json.")
    folder = Folder(options["results"])
    for target in filter(None, (options.get("plot"), options.get("table"))):
        folder.check_outside(target)
    result, _ = open_latest(folder)
    chart = make_map(result, **given(options, MapOptions))
    if "plot" in options:
        plot(chart, options["plot"])
    if "table" in options:
        with reporting(f"Cannot write {options['table']}", "Check the path and your access to it."):
            chart.points.to_parquet(options["table"])
    if options.get("json"):
        print_json(vars(chart) | {"points": chart.points.to_dict("records")})
    else:
        print_drawn(_draw(chart))
    return DONE


def _draw(chart: "Map") -> Iterator["RenderableType"]:
    from factorscore.display.pictures import METHODS
    from factorscore.display.terminal import grid, plain

    title = (
        f"{len(chart.points):,} {chart.of} by {METHODS[chart.method]}; "
        f"trustworthiness {chart.trustworthiness:.3f}."
    )
    yield plain(f"{title} This is {chart.note}." if chart.note else title)
    rows = [
        [point.name, point.group, f"{point.x:.3f}", f"{point.y:.3f}"]
        for point in chart.points.head(POINTS_SHOWN).itertuples()
    ]
    yield grid(["name", "group", "x", "y"], rows, left=(0, 1))
    if len(chart.points) > POINTS_SHOWN:
        yield plain(f"The first {POINTS_SHOWN}; --table and --json give all.", "dim")
