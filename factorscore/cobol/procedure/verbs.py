"""The access of each operand of the verbs that work on memory."""

from collections.abc import Iterator

from factorscore.cobol.data.records import Item
from factorscore.cobol.facts import READ, WRITE
from factorscore.cobol.procedure.effects import Effects, Move
from factorscore.cobol.procedure.operands import Operand, read_operands, value_at

Phrases = dict[str, int]


def phrases(written: str, read: str = "", first: int = READ) -> Phrases:
    """The access of operands after each keyword. "" stands for those before any."""
    return {"": first} | dict.fromkeys(written.split(), WRITE) | dict.fromkeys(read.split(), READ)


_SCREEN = "FROM AT LINE COL COLUMN POSITION WITH SIZE FOREGROUND-COLOR BACKGROUND-COLOR TIMEOUT"
_ONLY_READS = phrases("")
_GIVING = phrases("GIVING REMAINDER")
_INITIALIZE = phrases("", "REPLACING BY", first=WRITE)
_GENERATE = phrases("GENERATE COUNT INTO", "FROM PARSE NAME SUPPRESS ENCODING WITH PROCESSING")
PHRASES = {
    "ACCEPT": phrases("", _SCREEN, first=WRITE),
    "ADD": phrases("TO"),
    "ALLOCATE": phrases("RETURNING", first=WRITE),
    "COMPUTE": phrases("", "= EQUAL EQUALS", first=WRITE),
    "DIVIDE": phrases("INTO"),
    "FREE": phrases("", first=WRITE),
    "INITIALISE": _INITIALIZE,
    "INITIALIZE": _INITIALIZE,
    "INVOKE": phrases("RETURNING"),
    "JSON": _GENERATE,
    "MOVE": phrases("TO"),
    "MULTIPLY": phrases("BY"),
    "PERFORM": phrases("VARYING AFTER", "FROM BY UNTIL"),
    "RECEIVE": phrases("INTO"),
    "SEARCH": phrases("VARYING"),
    "SET": phrases("", "TO UP DOWN ENVIRONMENT", first=WRITE),
    "STRING": phrases("INTO POINTER"),
    "SUBTRACT": phrases("FROM"),
    "TRANSFORM": phrases("", "FROM TO", first=WRITE),
    "UNSTRING": phrases("INTO"),
    "XML": _GENERATE,
}
_CORRESPONDING = ("CORR", "CORRESPONDING")


def use_all(effects: Effects, tokens: list[str], rules: Phrases) -> list[Operand]:
    operands = read_operands(effects, tokens, rules)
    for operand in operands:
        effects.use(operand.data, rules[operand.phrase])
    return operands


def plain(effects: Effects, verb: str, tokens: list[str]) -> None:
    if not effects.scope.names.keys().isdisjoint(tokens):
        use_all(effects, tokens, PHRASES.get(verb, _ONLY_READS))


def move(effects: Effects, verb: str, tokens: list[str]) -> None:
    if tokens[0] in _CORRESPONDING:
        _corresponding(effects, verb, tokens)
        return
    operands = use_all(effects, tokens, PHRASES[verb])
    source = value_at(effects, tokens, 0, operands)
    if source:
        for operand in operands:
            if operand.phrase and not operand.is_part and not operands[0].is_part:
                effects.moves.append(Move(effects.paragraph, effects.at, source, operand.data))


def arithmetic(effects: Effects, verb: str, tokens: list[str]) -> None:
    if tokens[0] in _CORRESPONDING:
        _corresponding(effects, verb, tokens)
    else:
        use_all(effects, tokens, _GIVING if "GIVING" in tokens else PHRASES[verb])


def inspect(effects: Effects, verb: str, tokens: list[str]) -> None:
    changes = "REPLACING" in tokens or "CONVERTING" in tokens
    for operand in read_operands(effects, tokens, ("TALLYING", "REPLACING", "CONVERTING")):
        is_counter = _word_after(tokens, operand) == "FOR"
        effects.use(operand.data, WRITE if is_counter or (changes and not operand.phrase) else READ)


def _word_after(tokens: list[str], operand: Operand) -> str:
    """The first token after an operand's subscripts."""
    depth = 0
    for token in tokens[operand.end :]:
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif not depth and token != ",":
            return token
    return ""


def terminal(effects: Effects, verb: str, tokens: list[str]) -> None:
    """ACCEPT, DISPLAY and GENERATE: a screen or report line stands for the data that it shows."""
    for operand in use_all(effects, tokens, PHRASES.get(verb, _ONLY_READS)):
        area, item = operand.data.area, operand.data.item
        if area.section in ("screen", "report"):
            for field in area.record.fields[item.first : item.last]:
                effects.imply(field.entry.shows, READ)
                if verb == "ACCEPT":
                    effects.imply(field.entry.accepts, WRITE)


def _corresponding(effects: Effects, verb: str, tokens: list[str]) -> None:
    operands = read_operands(effects, tokens)
    for target in operands[1:]:
        source = operands[0].data
        for sent, received in _pairs(source.item, target.data.item, verb == "MOVE"):
            effects.use(effects.part(source, sent), READ)
            effects.use(effects.part(target.data, received), WRITE)


def _pairs(source: Item, target: Item, is_move: bool) -> Iterator[tuple[Item, Item]]:
    receivers = {item.entry.name: item for item in target.children if _may_correspond(item)}
    for sent in filter(_may_correspond, source.children):
        received = receivers.get(sent.entry.name)
        if received is None:
            continue
        if sent.children and received.children:
            yield from _pairs(sent, received, is_move)
        elif is_move or (_is_numeric(sent) and _is_numeric(received)):
            yield sent, received


def _may_correspond(item: Item) -> bool:
    entry = item.entry
    is_left_out = entry.name == "FILLER" or entry.redefines or entry.occurs
    return not is_left_out and item.usage not in ("INDEX", "POINTER")


def _is_numeric(item: Item) -> bool:
    return not item.children and not (item.entry.picture or "").strip("SVP()0123456789")
