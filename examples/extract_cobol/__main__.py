"""Extract (program, paragraph, elementary field) usage from fixed-format COBOL, by name.

Usage: python examples/extract_cobol SOURCE_ROOT OUT_DIR [--only GLOB ...] [--no-class GLOB ...]

Programs are the .cbl files under SOURCE_ROOT (--only filters their relative paths); copybooks
are its .cpy, .inc, .dcl and extensionless files. A field is PROGRAM:RECORD.FIELD. Naming a group
touches all its elementary fields, naming an 88 touches its parent, READ touches the FD's records.
A class is one field of one copybook, under any REPLACING name, that 2+ programs declare and
some paragraph touches; --no-class names copybooks of constants or scratch that share no datum.

Storage is not modelled: REDEFINES overlays are separate fields, and data flow joins nothing.
"""

import argparse
from collections import Counter, defaultdict
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd
from program import declare, division, read_items, references
from source import Library, Origin, numbered, read_chunks

Use = tuple[str, str, str]


def extract(path: Path, program: str, library: Library) -> tuple[list[Use], dict[str, Origin]]:
    """One program's uses, and where each of its fields is declared."""
    chunks = library.expand(read_chunks(path))
    split = division(chunks, "PROCEDURE")
    names, origins = declare(program, read_items(chunks[division(chunks, "DATA") : split]))
    used = set(references(chunks[split:], names))
    return sorted({(program, paragraph, name) for paragraph, item in used for name in item.fields}), origins


def find_classes(
    origins: dict[str, Origin], used: set[str], library: Library, ignored: list[str]
) -> list[tuple[str, str]]:
    shared = {book for book in library.paths if not any(fnmatch(book.split(".")[0], glob) for glob in ignored)}
    members: dict[str, set[str]] = defaultdict(set)
    for name, (book, index) in origins.items():
        if book in shared and (label := library.class_names(book).get(index)):
            members[label].add(name)
    return [
        (name, label)
        for label, names in sorted(members.items())
        if len({name.partition(":")[0] for name in names}) > 1 and not used.isdisjoint(names)
        for name in sorted(names)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--no-class", nargs="+", default=[], metavar="GLOB")
    args = parser.parse_args()
    sources = sorted(args.root.rglob("*.[cC][bB][lL]"))
    sources = [
        path for path in sources if any(fnmatch(path.relative_to(args.root).as_posix(), glob) for glob in args.only)
    ]
    if not sources:
        parser.error(f"no .cbl file under {args.root} matches {args.only}")
    library, programs = Library(args.root), Counter[str]()
    extracted = [extract(path, numbered(path.stem.upper(), programs), library) for path in sources]
    usage = [use for uses, _ in extracted for use in uses]
    origins = {name: origin for _, declared in extracted for name, origin in declared.items()}
    classes = find_classes(origins, {name for _, _, name in usage}, library, args.no_class)
    args.out.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(usage, columns=["program", "paragraph", "field"]).to_parquet(args.out / "usage.parquet")
    pd.DataFrame(classes, columns=["field", "class"]).to_parquet(args.out / "classes.parquet")
    print(f"{len(sources):,} programs, {len(usage):,} uses, {len(classes):,} fields in classes")
    print(f"Copybooks not found: {', '.join(sorted(library.missing)) or 'none'}")


if __name__ == "__main__":
    main()
