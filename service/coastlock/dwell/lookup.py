"""Which of a file's entries stand for our variables, in whatever struct or group they lie."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from coastlock.dwell import names
from coastlock.dwell.limits import MAX_VARIABLES, check_limit
from coastlock.dwell.names import canonical, shown
from coastlock.dwell.variable import Entry
from coastlock.errors import InputError

MAX_DEPTH = 4  # of structs or groups within each other
_BESIDE_DATA = {"doppler_hz", "prf_hz", "carrier_hz"}


@dataclass
class Scope:
    """The entries of a file, or of one of its structs or groups, by their canonical names."""

    entries: list[Entry]
    outer: "Scope | None" = None
    entry: Entry | None = None  # in the outer scope
    by_name: dict[str, list[Entry]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        what = f"`{shown(self.path)}`" if self.entry else "the file"
        count = sum(not entry.is_attribute for entry in self.entries)
        check_limit(what, count, MAX_VARIABLES, "variables")
        for entry in self.entries:  # a variable hides an attribute, which is listed after it
            found = self.by_name.setdefault(canonical(entry.name), [])
            if not (found and entry.is_attribute):
                found.append(entry)

    @property
    def path(self) -> str:
        """From the top of the file, with `/` between the names."""
        return (
            f"{self.outer.path}/{self.entry.name}".lstrip("/") if self.outer and self.entry else ""
        )

    @property
    def outwards(self) -> list["Scope"]:
        """This scope and those around it, nearest first."""
        return [self, *(self.outer.outwards if self.outer else ())]

    def get(self, name: str) -> Entry | None:
        """The entry of this canonical name."""
        found = self.by_name.get(name)
        if found and len(found) > 1:
            twins = f"`{shown(found[0].name)}` and `{shown(found[1].name)}`"
            raise InputError(f"found both {twins}; expected one, as letter case is ignored")
        return found[0] if found else None

    def opened(self, entry: Entry) -> "Scope":
        """The scope within one of its structs or groups."""
        return Scope(entry.members() if entry.members else [], self, entry)

    def follow(self, path: str) -> tuple["Scope", Entry] | None:
        """The entry at a name, or at a path such as `header.freq` or `/header/freq`."""
        if entry := self.get(canonical(path)):
            return self, entry
        first, *rest = re.split("[./]", path.lstrip("/"), maxsplit=1)
        if not (entry := self.get(canonical(first))):
            return None
        return self.opened(entry).follow(rest[0]) if rest else (self, entry)

    def holds(self, wanted: Collection[str]) -> bool:
        """Whether a variable here has one of these canonical names."""
        return any(
            not self.by_name[name][0].is_attribute for name in wanted if name in self.by_name
        )


def scope_of(top: Scope, wanted: Collection[str], what: str) -> tuple[Scope, str]:
    """The shallowest scope that holds a wanted name.

    Where none does, the likeliest one, and why a struct that might have could not be opened.
    """
    level, likeliest, obstacle, seen = [top], top, "", 0
    for depth in range(MAX_DEPTH + 1):
        holders = [scope for scope in level if scope.holds(wanted)]
        # A struct of settings may have a `power` too, but hardly a Doppler axis or carrier.
        if len(holders) > 1:
            holders = [s for s in holders if s.holds(_BESIDE_DATA)] or holders
        if len(holders) > 1:
            listed = " and ".join(f"`{shown(scope.path)}`" for scope in holders[:2])
            raise InputError(f"{listed} each hold a {what}; expected one {what} in a file")
        if holders:
            return holders[0], ""
        if len(level) == 1 and depth < 2:
            likeliest = level[0]
        structs = [(scope, entry) for scope in level for entry in scope.entries if entry.members]
        level = []
        for scope, entry in structs if depth < MAX_DEPTH else ():
            if seen > 2 * MAX_VARIABLES:
                break
            try:
                level.append(scope.opened(entry))
                seen += 1 + len(level[-1].entries)
            except InputError as error:  # which matters only if nothing else holds the data
                if len(structs) == 1 and depth == 0 and len(top.entries) == 1:
                    raise
                obstacle = obstacle or str(error)
    return likeliest, obstacle


@dataclass
class Lookup:
    """A file's entries under our names."""

    scope: Scope  # the data's
    found: dict[str, list[Entry]]  # nearest to the data first
    renamed: set[str]  # those that were found under the profile's names
    used: set[int]  # the entries, by identity, that need no remark
    obstacle: str = ""

    @classmethod
    def of(cls, entries: list[Entry], theirs: Mapping[str, str]) -> "Lookup":
        """`theirs` gives a file's name or path for some of ours. The others keep ours."""
        top = Scope(entries)
        path = next((theirs[name] for name in names.DATA if name in theirs), None)
        if path and (place := top.follow(path)):
            scope, obstacle = place[0], ""
        else:
            wanted = [canonical(path)] if path else names.DATA
            scope, obstacle = scope_of(top, wanted, "dwell")
            if path and not scope.holds(wanted):
                scope, obstacle = scope_of(top, names.DATA, "dwell")
        scopes = scope.outwards
        lookup = cls(scope, {}, set(), {id(each.entry) for each in scopes}, obstacle)
        for name, their_name in theirs.items():
            for inner, entry in filter(None, (each.follow(their_name) for each in scopes)):
                lookup.add(name, entry)
                lookup.renamed.add(name)
                lookup.used |= {id(each.entry) for each in inner.outwards}
        taken = lookup.renamed | (set(names.DATA) if lookup.renamed & {*names.DATA} else set())
        for each in scopes:
            for name in each.by_name:
                if name in names.KNOWN and name not in taken:
                    (entry,) = filter(None, [each.get(name)])
                    is_false_data = name in names.DATA and (entry.is_attribute or each is not scope)
                    if id(entry) not in lookup.used and not is_false_data:
                        lookup.add(name, entry)
        return lookup

    def spare(self, name: str) -> Entry | None:
        """The nearest variable of this canonical name that stands for nothing yet."""
        nearby = (entry for each in self.scope.outwards for entry in each.by_name.get(name, ()))
        return next((e for e in nearby if id(e) not in self.used and not e.is_attribute), None)

    @property
    def ignored(self) -> tuple[str, ...]:
        """The names of the variables that stand for nothing."""
        entries = (entry for each in self.scope.outwards for entry in each.entries)
        return tuple(
            shown(e.name) for e in entries if id(e) not in self.used and not e.is_attribute
        )

    def add(self, name: str, entry: Entry) -> None:
        """Let an entry stand for one of our variables."""
        self.found.setdefault(name, []).append(entry)
        self.used.add(id(entry))
