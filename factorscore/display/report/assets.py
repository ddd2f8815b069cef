"""The page's own script and style sheet, and the policy that lets nothing else run or load."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

from markupsafe import Markup

STYLES = ("theme", "layout", "lists", "grid", "pictures", "print")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)


class Assets(NamedTuple):
    script: Markup
    style: Markup
    policy: str


def load_assets() -> Assets:
    script = "".join(_modules("main", set()))
    style = "".join(read_asset(f"styles/{name}.css") for name in STYLES)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Assets(Markup(script), Markup(style), policy)


def _modules(name: str, seen: set[str]) -> Iterator[str]:
    """A module after those that it imports. They share one scope, so top names must differ."""
    if name in seen:
        return
    seen.add(name)
    source = read_asset(f"scripts/{name}.js")
    for imported in _IMPORT.findall(source):
        yield from _modules(imported, seen)
    yield _IMPORT.sub("", source)


def read_asset(path: str) -> str:
    return resources.files(__package__).joinpath(path).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
