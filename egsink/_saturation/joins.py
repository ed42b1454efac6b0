"""Cuts a rule's query into small joins, each of which keeps its rows in a table of its own.

egglog joins on the variable that most atoms share, which is a scope or a type, and so reads whole
tables in each iteration. It also reads all of a constructor or relation, even to look up one row,
but not all of a function. A chain of small joins over functions reads only what is new.

That pays on egglog 13. On 14, only long queries are cut, and constructors are read directly.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from egsink._engine import NEEDS_SMALL_JOINS
from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.sexp import Expression, form, head, is_variable
from egsink._saturation.atoms import Atom, FlatQuery, renamed, text
from egsink._saturation.queries import variables

HELPER = "~"
"""In the name of each helper table, and in that of no other."""
MAX_WHOLE_ATOMS = 5
"""Even egglog 14 searches slowly for a query of more."""

_PLAIN_SORTS = ("i64", "String")
_SHARING = {"Region": 1, "OpKind": 1, "i64": 2, "String": 2}
"""How many rows have the same value in a column of this sort. For terms, it is 0: hardly any."""
_LARGE = frozenset(
    ("Op", "In", "Via", "Const", "Cons", "Get", "Arg", "Gamma", "Cell", "rebuild")
) | {"value-of", "least", "most", "defined"}
_TOTAL = frozenset(
    ("None", "Scope", "Kind", "Input", "InputScope", "InputKind", "integer", "crossed", "target")
) | {"type-of", "scope-of"}
"""A look-up in one of these nearly always succeeds, so it rules out no match."""
_PAIRS = frozenset(("differ", "compare-indices", "apart-formats"))
"""These pair one value with many, so a row is no look-up until both are known."""
_SETTLED = ("value-of", "target", "type-of", "scope-of")
"""The functions whose values stay true. A helper table would keep outdated values of others."""
_COMPARISONS = ("<", "<=", ">", ">=", "!=")


@dataclass(frozen=True, eq=False)
class Join:
    """One rule for egglog, alone in its ruleset."""

    name: str
    """That of the helper table which it fills, or else that of the rule which it completes."""
    ruleset: str
    commands: tuple[str, ...]
    reads: tuple[str, ...]
    level: int
    """Helpers run in the order of their levels, from 1 on. It is 0 for a rule's last join."""


def set_table(name: str, sorts: Iterable[str]) -> str:
    """Declares a relation as a function, which egglog joins faster."""
    return f"(function {name} ({' '.join(sorts)}) Unit :no-merge)"


class Planner:
    """Rules that start with the same joins share them."""

    def __init__(self, declarations: Mapping[str, Declaration]) -> None:
        self.declarations = declarations
        self._plans: dict[Rule, list[Join]] = {}
        self._helpers: dict[tuple[str, str], Join] = {}
        self._loaders: dict[str, Join] = {}
        self._levels: dict[str, int] = {}
        self.widths: dict[str, int] = {}
        """The columns of each helper table."""
        self._serial = itertools.count()

    def plan(self, rule: Rule) -> list[Join]:
        """The helpers, and then the join that runs the actions."""
        if rule not in self._plans:
            self._plans[rule] = _Chain(self, rule).joins
        return self._plans[rule]

    def loader(self, name: str, raw: Expression, row: Expression) -> Join:
        """It turns each row of a table that no rule file declares into one of a relation."""
        if name not in self._loaders:
            self._loaders[name] = self.last(name, text(raw), [head(raw)], [row])
        return self._loaders[name]

    def helper(self, query: str, reads: Sequence[str], columns: Mapping[str, str]) -> Join:
        """It keeps these variables, of these sorts, from each match."""
        key = query, row = query, " ".join(map(text, columns))
        if key not in self._helpers:
            name = f"join{HELPER}{next(self._serial)}"
            level = self._levels[name] = 1 + max(self._levels.get(table, 0) for table in reads)
            table, self.widths[name] = set_table(name, columns.values()), len(columns)
            join = self._join(name, f"({query}) ((set ({name} {row}) ()))", reads, level, table)
            self._helpers[key] = join
        return self._helpers[key]

    def last(
        self, name: str, query: str, reads: Sequence[str], actions: Iterable[Expression]
    ) -> Join:
        return self._join(name, f"({query}) ({' '.join(map(self._action, actions))})", reads, 0)

    def _join(self, name: str, body: str, reads: Sequence[str], level: int, *table: str) -> Join:
        ruleset = f"rule{HELPER}{next(self._serial)}"
        rule = f'(rule {body} :ruleset {ruleset} :name "{name}")'
        return Join(name, ruleset, (*table, f"(ruleset {ruleset})", rule), tuple(reads), level)

    def _action(self, action: Expression) -> str:
        is_row = self.keyword(head(action)) == "relation"
        return f"(set {text(action)} ())" if is_row else text(action)

    def keyword(self, table: str) -> str | None:
        found = self.declarations.get(table)
        return found.keyword if found else None


class _Chain:
    """The joins of one rule. It starts at the first fact, and looks up the rarest rows first."""

    def __init__(self, planner: Planner, rule: Rule) -> None:
        self._planner = planner
        query = FlatQuery(rule, planner.declarations)
        self._sorts, self._tests = query.sorts, query.tests
        self._acted_on = {name for action in query.actions for name in variables(action)}
        self._classes: dict[Atom, str] = {}
        """For each atom that stands for an op of one name, the variable of that op."""
        self.joins: list[Join] = []
        atoms = self._with_named_ops(query.atoms) if len(query.atoms) > 2 else query.atoms
        if NEEDS_SMALL_JOINS or len(atoms) > MAX_WHOLE_ATOMS:
            atoms = self._staged(atoms)
        facts, reads = self._query(atoms, self._tests, {})
        self.joins.append(planner.last(rule.name, facts, reads, query.actions))

    def _with_named_ops(self, atoms: list[Atom]) -> list[Atom]:
        """An op of a given name, with its kind and its empty slots, comes from a small table."""
        kinds = {a.output: a for a in atoms if a.table == "Kind" and not is_variable(a.inputs[0])}
        nones = [atom for atom in atoms if atom.table == "None"]
        groups = {
            op: [op, kinds[op.inputs[1]], *(none for none in nones if none.output in op.cells)]
            for op in atoms
            if op.table == "Op" and op.inputs[1] in kinds
        }
        absorbed = {atom for group in groups.values() for atom in group[1:]}
        rest = [atom for atom in atoms if atom not in absorbed]
        unread = {atom.output for atom in absorbed} - self._needed(set(rest) - groups.keys())
        for op, group in groups.items():
            assert op.output is not None
            # An anchor is often (None), and so the worst term to look an op up by.
            cells = [op.output, *op.inputs[3:], *op.inputs[:3], *group[1].inputs]
            kept = [cell for cell in cells if is_variable(cell) and cell not in unread]
            named = rest[rest.index(op)] = self._helper(group, [], kept)
            self._classes[named] = op.output
        return rest

    def _staged(self, atoms: list[Atom]) -> list[Atom]:
        """Makes helpers until what is left can be one join."""
        changing = [
            atom
            for atom in atoms
            if self._planner.keyword(atom.table) == "function" and atom.table not in _SETTLED
        ]
        waiting = [atom for atom in atoms if atom not in changing]
        joined: list[Atom] = []
        bound: set[str] = set()
        while waiting:
            atom = min(waiting, key=lambda atom: self._rank(atom, bound)) if joined else waiting[0]
            if not _is_cheap([*joined, atom]):
                joined = [self._close(joined, waiting + changing)]
            waiting.remove(atom)
            joined.append(atom)
            bound.update(atom.variables)
        if len(joined) > 1 and not _is_cheap(joined + changing):
            joined = [self._close(joined, changing)]
        return joined + changing

    def _rank(self, atom: Atom, bound: set[str]) -> tuple[int, int, int]:
        """Look-ups come first, then joins on terms, and last those on scopes and numbers."""
        free = [name for name in atom.variables if name not in bound]
        output = self._classes.get(atom, atom.output)
        if output is None:
            is_lookup = not free or (atom.inputs[0] in bound and atom.table not in _PAIRS)
        else:
            is_class = output in bound and self._sorts[output] not in _PLAIN_SORTS
            is_lookup = is_class or free in ([], [output])
        if not is_lookup:
            sharing = min(map(self._sharing, bound.intersection(atom.cells)), default=3)
            return 1 + sharing, atom.table in _PAIRS, 0
        size = 3 if atom.table in _TOTAL else 2 if atom.table in _LARGE else atom in self._classes
        return 0, size, bool(free)

    def _sharing(self, name: str) -> int:
        return _SHARING.get(self._sorts[name], 0)

    def _needed(self, atoms: Iterable[Atom]) -> set[str]:
        tested = (name for test in self._tests for name in variables(test))
        return self._acted_on.union(tested, *(atom.cells for atom in atoms))

    def _close(self, joined: list[Atom], later: list[Atom]) -> Atom:
        """Terms that differ now may become equal, so only numbers and strings are tested here."""
        bound = [name for atom in joined for name in atom.variables]
        plain = {name for name in bound if self._sorts[name] in _PLAIN_SORTS}
        early = [
            test
            for test in self._tests
            if head(test) in _COMPARISONS
            and all(isinstance(side, str) for side in test)
            and plain.issuperset(variables(test))
        ]
        self._tests = [test for test in self._tests if test not in early]
        return self._helper(joined, early, filter(self._needed(later).__contains__, bound))

    def _helper(self, atoms: list[Atom], tests: list[Expression], kept: Iterable[str]) -> Atom:
        cells = dict.fromkeys(name for atom in atoms for name in atom.variables)
        names = {name: f"x{number}" for number, name in enumerate(cells)}
        columns = sorted(dict.fromkeys(kept), key=self._sharing)
        sorts = {names[name]: self._sorts[name] for name in columns}
        self.joins.append(join := self._planner.helper(*self._query(atoms, tests, names), sorts))
        return Atom(join.name, tuple(columns))

    def _query(
        self, atoms: list[Atom], tests: Collection[Expression], names: Mapping[str, str]
    ) -> tuple[str, list[str]]:
        """Its text, and the tables that it reads."""
        tests = list(tests)
        if len(atoms) > 1:
            shared = _shared(atoms)
            # Among equals, egglog joins first on the variable that it meets first.
            atoms = sorted(
                atoms,
                key=lambda atom: (
                    -len(keys := [name for name in atom.variables if name in shared]),
                    list(map(self._sharing, keys)),
                ),
            )
            atoms = [_without_literals(atom, tests) for atom in atoms]
            if NEEDS_SMALL_JOINS:
                atoms = [self._mirrored(atom) for atom in atoms]
        facts = [*(atom.expression() for atom in atoms), *tests]
        return " ".join([text(renamed(fact, names)) for fact in facts]), [a.table for a in atoms]

    def _mirrored(self, atom: Atom) -> Atom:
        """The same rows from a function, if they are a constructor's."""
        found = self._planner.declarations.get(atom.table)
        if found is None or found.keyword != "constructor" or not found.columns:
            return atom
        columns = {f"x{n}": sort for n, sort in enumerate((*found.columns, found.output or ""))}
        *inputs, output = columns
        row = text(Atom(atom.table, tuple(inputs), output).expression())
        self.joins.append(mirror := self._planner.helper(row, [atom.table], columns))
        return Atom(mirror.name, atom.cells)


def _without_literals(atom: Atom, tests: list[Expression]) -> Atom:
    """egglog would index the rows that have a literal anew in each iteration. A test is cheaper."""
    if atom.table not in _LARGE:
        return atom
    literals = dict.fromkeys(cell for cell in atom.cells if not is_variable(cell))
    names = {cell: f"literal{HELPER}{n}" for n, cell in enumerate(literals, len(tests))}
    tests[:0] = [form("value-eq", name, literal) for literal, name in names.items()]
    return atom.renamed(names)


def _shared(atoms: list[Atom]) -> dict[str, int]:
    """The variables of several atoms, and of how many."""
    counts = Counter(name for atom in atoms for name in atom.variables)
    return {name: count for name, count in counts.items() if count > 1}


def _is_cheap(atoms: list[Atom]) -> bool:
    """Whether they form a star. egglog then starts at the new rows, whichever atom has them."""
    shared = _shared(atoms)
    atoms = [atom for atom in atoms if atom.inputs or atom.output in shared]
    if len(atoms) <= 2:
        return True
    keys = [shared.keys() & atom.cells for atom in atoms]
    is_star = all(keys) and max(map(len, keys)) == len(shared)
    return is_star and (len(shared) == 1 or all(count == 2 for count in shared.values()))
