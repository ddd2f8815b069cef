"""Walking a procedure division: its paragraphs, and each statement to its verb's handler."""

import re
from collections.abc import Callable
from itertools import pairwise

from factorscore.cobol.data.scope import Scope
from factorscore.cobol.procedure import calls, cics, dli, files, sql, verbs
from factorscore.cobol.procedure.effects import Effects
from factorscore.cobol.procedure.tokens import Code, tokenize
from factorscore.cobol.reserved import BUILT_IN, RESERVED, TERMINATORS, VERBS
from factorscore.cobol.source.text import UNDECODED, WORD, Piece

_HANDLERS: dict[str, Callable[[Effects, str, list[str]], None]] = {
    "MOVE": verbs.move,
    "CALL": calls.call,
    "ENTRY": calls.entry,
    **dict.fromkeys(("ADD", "SUBTRACT", "MULTIPLY", "DIVIDE"), verbs.arithmetic),
    **dict.fromkeys(("INSPECT", "EXAMINE"), verbs.inspect),
    **dict.fromkeys(("ACCEPT", "DISPLAY", "GENERATE"), verbs.terminal),
    **dict.fromkeys(("READ", "RETURN"), files.read),
    **dict.fromkeys(("WRITE", "REWRITE", "RELEASE"), files.write),
    **dict.fromkeys(("START", "DELETE"), files.by_key),
    **dict.fromkeys(("OPEN", "CLOSE"), files.open_or_close),
    **dict.fromkeys(("SORT", "MERGE"), files.sort),
}
_EMBEDDED = {"CICS": cics.command, "DLI": dli.command, "SQL": sql.statement}
_BOUNDARIES = VERBS | TERMINATORS | {"."}
_BEFORE_LABEL = {"PERFORM", "GO", "TO", "THRU", "THROUGH", "OF", "IN", "IS", "PROCEDURE", "UPON"}
_BEFORE_KEYWORD = {"FUNCTION", "UPON"}
_WORD = re.compile(WORD)
_NUMBER = re.compile(r"[-\d]*(?:E-?\d*)?")
# What CICS, Db2, IMS and MQ declare for a program, or keep in their own libraries.
_SUPPLIED = re.compile(r"DFH|EIB|DIB|SQL(?:CODE|STATE|CA|ERR|WARN|EXT|D\b|N\b)")


def scan(pieces: list[Piece], scope: Scope) -> Effects:
    effects = Effects(scope, Code(pieces))
    _Scanner(effects).run()
    return effects


class _Scanner:
    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._tokens = effects.code.tokens
        self._labels: set[str] = set()
        self._section = ""
        self._embedded: dict[int, int] = {}  # where each EXEC starts and ends

    def run(self) -> None:
        effects, tokens = self._effects, self._tokens
        words = set(tokens)
        effects.scope.index(words)
        if "END-EXEC" in words:
            self._find_embedded()
        boundaries = self._boundaries(words)
        calls.receive(effects, None, tokens[: boundaries[0]])
        for at, stop in pairwise(boundaries):
            if stop == at + 1:
                continue
            effects.at = at
            verb = tokens[at]
            if verb == ".":
                self._between_sentences(at + 1, stop)
            elif at in self._embedded:
                self._exec(at, stop)
            elif tokens[stop] == ".":
                self._last_statement(at, stop)
            else:
                _HANDLERS.get(verb, verbs.plain)(effects, verb, tokens[at + 1 : stop])
        self._note_unknown(words)

    def _find_embedded(self) -> None:
        start = None
        for at, token in enumerate(self._tokens):
            if token == "EXEC":
                start = at
            elif token == "END-EXEC" and start is not None:
                self._embedded[start] = at
                start = None
        # A cursor may be declared anywhere, even below its OPEN.
        for text in self._effects.scope.embedded:
            sql.declare(self._effects, tokenize(text)[2:-1])
        for start, stop in self._embedded.items():
            sql.declare(self._effects, self._tokens[start + 2 : stop])

    def _boundaries(self, words: set[str]) -> list[int]:
        """Where statements and sentences start. An older program may use a newer verb as a name."""
        tokens = self._tokens
        marks = _BOUNDARIES - self._effects.scope.names.keys()
        found = [at for at, token in enumerate(tokens) if token in marks]
        inside = self._inside_embedded()
        for at in found if words & {"XML", "JSON", "ENTRY"} else ():
            if tokens[at] in ("XML", "JSON") and tokens[at + 1] == "GENERATE":
                inside.add(at + 1)
            elif tokens[at] == "ENTRY" and tokens[at - 1] == "TO":
                inside.add(at)
        return [at for at in found if at not in inside] if inside else found

    def _inside_embedded(self) -> set[int]:
        return {at for start, stop in self._embedded.items() for at in range(start + 1, stop)}

    def _exec(self, at: int, stop: int) -> None:
        handler = _EMBEDDED.get(self._tokens[at + 1])
        if handler:
            handler(self._effects, self._tokens[at + 2 : stop])

    def _between_sentences(self, start: int, stop: int) -> None:
        tokens = self._tokens[start:stop]
        if tokens[1:2] == ["SECTION"] or (len(tokens) == 1 and tokens[0] != "DECLARATIVES"):
            self._header(tokens)
        else:
            verbs.plain(self._effects, "", tokens)

    def _last_statement(self, at: int, stop: int) -> None:
        """A name in Area A starts a paragraph, even if the period before it is missing."""
        tokens = self._tokens
        name = stop - 2 if tokens[stop - 1] == "SECTION" else stop - 1
        is_header = (
            name > at
            and tokens[name] not in RESERVED
            and tokens[name] not in self._effects.scope.names
            and tokens[name - 1] not in _BEFORE_LABEL
            and self._effects.code.is_in_area_a(name)
            and self._is_unknown(tokens[name])
        )
        operands = tokens[at + 1 : name if is_header else stop]
        if operands:
            _HANDLERS.get(tokens[at], verbs.plain)(self._effects, tokens[at], operands)
        if is_header:
            self._header(tokens[name:stop])

    def _header(self, tokens: list[str]) -> None:
        name = tokens[0]
        if not _WORD.fullmatch(name):
            return
        self._labels.add(name)
        if UNDECODED in name:
            self._effects.undecoded_labels[name] = self._effects.at + 1
        if len(tokens) > 1:
            self._section = name
            self._effects.enter(name)
        else:
            self._effects.enter(f"{self._section}/{name}" if self._section else name)

    def _is_unknown(self, word: str) -> bool:
        scope = self._effects.scope
        if word in scope.constants or word in scope.other_names or scope.find_file(word):
            return False
        return bool(_WORD.fullmatch(word)) and not _NUMBER.fullmatch(word)

    def _note_unknown(self, words: set[str]) -> None:
        effects, tokens = self._effects, self._tokens
        words = words - effects.scope.names.keys() - RESERVED - BUILT_IN - self._labels
        unknown = set(filter(self._is_unknown, words))
        if unknown:
            keywords = self._embedded_keywords()
            for at in [at for at, token in enumerate(tokens) if token in unknown]:
                is_keyword = tokens[at - 1] in _BEFORE_KEYWORD or tokens[at - 2] in (
                    "DFHRESP",
                    "DFHVALUE",
                )
                if not is_keyword and at not in keywords:
                    effects.unresolved.setdefault(tokens[at], at)
        for name in list(filter(_SUPPLIED.match, effects.unresolved)):
            del effects.unresolved[name]

    def _embedded_keywords(self) -> set[int]:
        """All of embedded commands but the arguments of CICS, which are COBOL."""
        keywords = self._inside_embedded()
        for start, stop in self._embedded.items():
            depth = 0
            for at in range(start, stop) if self._tokens[start + 1] == "CICS" else ():
                depth += {"(": 1, ")": -1}.get(self._tokens[at], 0)
                if depth:
                    keywords.discard(at)
        return keywords
