"""EXEC CICS: which options a command sets, and what it reaches."""

from factorscore.cobol.data.scope import Data
from factorscore.cobol.facts import PASS, READ, STORE, WRITE
from factorscore.cobol.procedure.effects import Effects, Value
from factorscore.cobol.procedure.options import data_of, read_options, use_option

_ALWAYS_SET = {"INTO", "SET", "RESP", "RESP2", "NUMITEMS", "TOLENGTH", "TOFLENGTH"}
_LENGTHS = {"LENGTH", "FLENGTH"}
_SET_BY = {
    "ASKTIME": {"ABSTIME"},
    "BIF": {"FIELD"},
    "CONVERTTIME": {"ABSTIME"},
    "GET": {"VALUE", *_LENGTHS},
    "QUERY": {"VALUE", "MINIMUM", "MAXIMUM", "READ", "UPDATE", "CONTROL", "ALTER"},
    "READ": {"TOKEN", *_LENGTHS},
    "READNEXT": {"RIDFLD", "TOKEN", *_LENGTHS},
    "READPREV": {"RIDFLD", "TOKEN", *_LENGTHS},
    "READQ": _LENGTHS,
    "RECEIVE": _LENGTHS,
    "RETRIEVE": {"RTRANSID", "RTERMID", "QUEUE", *_LENGTHS},
    "WRITEQ": {"ITEM"},
}
# These commands set every option but the ones given here.
_READ_BY = {"ADDRESS": set(), "ASSIGN": set(), "FORMATTIME": {"ABSTIME", "DATESEP", "TIMESEP"}}
_NAME_LABELS = {"HANDLE", "IGNORE"}
_FILE_ACCESS = dict.fromkeys(("READ", "READNEXT", "READPREV", "STARTBR", "RESETBR"), "read")
_FILE_ACCESS |= dict.fromkeys(("WRITE", "REWRITE", "DELETE"), "store")
_PASSING = {"READQ": "read", "GET": "read", "RECEIVE": "read"}
_PASSING |= {"WRITEQ": "store", "DELETEQ": "store", "PUT": "store", "SEND": "store"}


def command(effects: Effects, tokens: list[str]) -> None:
    options = read_options(tokens)
    if not options or options[0].name in _NAME_LABELS:
        return
    verb = options[0].name
    names = [option.name for option in options]
    values: dict[str, Value] = {}
    for option in options:
        value = use_option(effects, option, _access(verb, option.name, names))
        if value:
            values[option.name] = value
    _contact(effects, verb, values)


def _access(verb: str, option: str, options: list[str]) -> int:
    if option == "FROM" and verb in ("WRITE", "REWRITE") and {"FILE", "DATASET"} & set(options):
        return STORE
    if option == "COMMAREA" and verb == "LINK":
        return PASS
    if verb in _READ_BY:
        return READ if option in _READ_BY[verb] else WRITE
    if verb in ("INQUIRE", "EXTRACT"):
        return READ if option == options[1 % len(options)] else WRITE
    if option == "ITEM" and "REWRITE" in options:
        return READ
    return WRITE if option in _ALWAYS_SET or option in _SET_BY.get(verb, ()) else READ


def _contact(effects: Effects, verb: str, values: dict[str, Value]) -> None:
    data = data_of(values.get("INTO") or values.get("FROM") or values.get("COMMAREA"))
    file = values.get("FILE") or values.get("DATASET")
    queue = values.get("QUEUE") or values.get("QNAME")
    if verb in ("LINK", "XCTL") and "PROGRAM" in values:
        effects.contact(verb.lower(), values["PROGRAM"], data)
    elif verb in ("START", "RETURN") and "TRANSID" in values:
        effects.contact(verb.lower(), values["TRANSID"], data)
    elif file and verb in _FILE_ACCESS:
        effects.contact("cics-file", file, data, _FILE_ACCESS[verb])
    elif verb not in _PASSING:
        return
    elif queue:
        effects.contact("queue", queue, data, _PASSING[verb])
    elif "CONTAINER" in values:
        effects.contact("container", values["CONTAINER"], data, _PASSING[verb])
    elif "MAP" in values:
        data = data or _symbolic_map(effects, verb, values["MAP"])
        effects.contact("map", values["MAP"], data, "read" if verb == "RECEIVE" else None)


def _symbolic_map(effects: Effects, verb: str, name: Value) -> list[Data | None]:
    """With no FROM or INTO, CICS takes the record that is named after the map."""
    if not isinstance(name, str):
        return []
    data = effects.scope.find((name + ("I" if verb == "RECEIVE" else "O"),))
    if data:
        effects.use(data, WRITE if verb == "RECEIVE" else READ, named=False)
    return data_of(data)
