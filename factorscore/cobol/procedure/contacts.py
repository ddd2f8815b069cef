"""Turning a program's contacts with the outside into links, and into views of shared bytes."""

import re
from collections import defaultdict

from factorscore.cobol.data.scope import Data, File
from factorscore.cobol.facts import Link, Side, View
from factorscore.cobol.procedure.effects import Contact, Effects, Value
from factorscore.cobol.procedure.values import Values
from factorscore.cobol.source.text import QUOTES, unquoted

_CARRIERS = {"file", "cics-file", "segment", "queue", "container"}
_PASSERS = {"call": "call", "link": "commarea", "xctl": "commarea"}
# IBM's assignment names put a device class and an organisation before the DD name.
_DEVICE_PREFIX = re.compile(r"^(?:(?:UT|DA|UR|SYS\d{3})-(?:\w+-)*|(?:S|AS)-)(?=\w+$)")


class Contacts:
    def __init__(self, effects: Effects, program: str) -> None:
        self._effects = effects
        self._values = Values(effects.moves)
        self._links: dict[tuple, Link] = {}
        self._views: dict[View, None] = {}
        carries = any(contact.kind in _CARRIERS for contact in effects.contacts)
        self._copies = _whole_copies(effects) if carries else {}
        for contact in effects.contacts:
            self._add(contact)
        self._add_received(program)
        self.links = list(self._links.values())
        self.views = list(self._views)

    def _add(self, contact: Contact) -> None:
        target = contact.target
        if isinstance(target, File):
            target = self._assignment(target)
        if contact.kind in _CARRIERS:
            names = self._values.latest(target, contact.paragraph, contact.at)
        else:
            names = self._values.of(target, contact.paragraph, contact.at)
        for name in names:
            self._link(contact, name, resolved=True)
        if not names and isinstance(target, Data):
            self._link(contact, target.item.entry.name, resolved=False)

        # A record that goes to one of several files says nothing certain of any.
        if contact.kind in _CARRIERS and len(names) == 1:
            for data in filter(None, contact.data):
                for copy in (data, *self._copies.get(data, ())):
                    self._view(contact.kind, names[0], copy)
        elif contact.kind in _PASSERS:
            for name in names:
                for slot, argument in enumerate(contact.data):
                    self._view(_PASSERS[contact.kind], name, argument, slot)

    def _assignment(self, file: File) -> Value:
        scope = self._effects.scope
        name = scope.constants.get(file.select.assign, file.select.assign) or file.select.name
        if name.startswith(QUOTES):
            return unquoted(name)
        return scope.find((name,)) or _DEVICE_PREFIX.sub("", name)

    def _link(self, contact: Contact, name: str, resolved: bool) -> None:
        records: list[Data | None] = [data for data in contact.data if data]
        for data in records or [None]:
            record = data.area.name if data else None
            item = data.item.entry.name if data and contact.kind != "table" else None
            key = (contact.paragraph, contact.kind, name, resolved, record, item, contact.access)
            if key not in self._links:
                self._links[key] = Link(*key, *self._effects.code.place(contact.at))

    def _view(
        self, kind: str, name: str, data: Data | None, slot: int = 0, side: Side = Side.USER
    ) -> None:
        if data is None:
            return
        view = View(
            kind=kind,
            name=name,
            slot=slot,
            side=int(side),
            area=data.area.number,
            first=data.item.first,
            last=data.item.last,
            item=data.item.entry.name,
            size=data.item.size,
        )
        self._views[view] = None

    def _add_received(self, program: str) -> None:
        for entry, parameters in self._effects.parameters.items():
            for slot, parameter in enumerate(parameters):
                self._view("call", entry or program, parameter, slot, Side.CALLEE)
        for area in self._effects.scope.own:
            data = Data(area, area.record.root)
            if area.name == "DFHCOMMAREA":
                self._view("commarea", program, data, side=Side.CALLEE)
            elif "EXTERNAL" in data.item.entry.flags:
                self._view("external", area.name, data)


def _whole_copies(effects: Effects) -> dict[Data, list[Data]]:
    """Groups that are moved whole to or from an item of their size, and so lay out its bytes."""
    copies: dict[Data, list[Data]] = defaultdict(list)
    for move in effects.moves:
        source, target = move.source, move.target
        if isinstance(source, Data) and source.item.size == target.item.size:
            if source.item.children:
                copies[target].append(source)
            if target.item.children:
                copies[source].append(target)
    return copies
