"""IMS: EXEC DLI, and calls to the language interface."""

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import PASS, READ, STORE, WRITE
from factorscore.cobol.procedure.effects import Effects, Value
from factorscore.cobol.procedure.options import data_of, read_options, use_option
from factorscore.cobol.procedure.values import Values, initial_value

INTERFACES = ("CBLTDLI", "AIBTDLI", "CEETDLI")
_GETS = {"GU", "GN", "GNP", "GHU", "GHN", "GHNP", "GET"}
_STORES = {"ISRT", "REPL", "DLET", "INSERT", "REPLACE", "DELETE", "LOAD"}
_SEGMENT_NAME = 8


def command(effects: Effects, tokens: list[str]) -> None:
    options = read_options(tokens)
    verb = options[0].name if options else ""
    accesses = {"INTO": WRITE, "KEYFEEDBACK": WRITE, "FROM": STORE if verb in _STORES else READ}
    segment: Value | None = None
    for option in options:
        words = [token for token in option.tokens if token not in ("(", ")")]
        if option.name == "SEGMENT" and words == option.tokens:
            segment = words[0].strip("\"'") if words else None
        elif option.name == "SEGMENT":  # SEGMENT((area)) names it through an item
            segment = use_option(effects, option._replace(tokens=words), READ)
        elif option.name == "WHERE":  # the left of each comparison is a field of the database
            right = [
                word for at, word in enumerate(words) if at and words[at - 1] not in ("AND", "OR")
            ]
            use_option(effects, option._replace(tokens=right), READ)
        else:
            value = use_option(effects, option, accesses.get(option.name, READ))
            if segment and option.name in ("INTO", "FROM"):
                access = "store" if verb in _STORES else "read"
                effects.contact("segment", segment, data_of(value), access)


def call(effects: Effects, arguments: list[Data | None]) -> None:
    """CALL 'CBLTDLI' USING function, PCB, area, and a search argument for each level."""
    if arguments and arguments[0] and arguments[0].item.usage != "DISPLAY":
        effects.use(arguments[0], READ)  # the count of arguments, which is optional
        arguments = arguments[1:]
    function, pcb, area = [*arguments, None, None, None][:3]
    searches = [search for search in arguments[3:] if search]
    functions = _functions(effects, function)
    stores, gets = bool(functions & _STORES), bool(functions & _GETS)
    area_access = (STORE if stores else READ) | (WRITE if gets else READ)
    uses = [(function, READ), (pcb, WRITE), (area, area_access or PASS)]
    for data, access in uses + [(search, READ) for search in searches]:
        if data:
            effects.use(data, access)
    target = _segment(searches[-1]) if searches else pcb
    if target and (stores or gets):
        effects.contact("segment", target, data_of(area), "store" if stores else "read")


def _functions(effects: Effects, function: Data | None) -> set[str]:
    if function is None:
        return set()
    values = Values(effects.moves).of(function, effects.paragraph, effects.at)
    # The constants are often in a copybook that the tree lacks the values of, but are well named.
    return set(values or function.item.entry.name.split("-"))


def _segment(search: Data) -> Value:
    """A search argument starts with the name of its segment."""
    first = search.area.record.fields[search.item.first]
    name = initial_value(first) or initial_value(search.item)
    if name:
        return name[:_SEGMENT_NAME].replace("(", " ").split(" ")[0]
    return Data(search.area, first)
