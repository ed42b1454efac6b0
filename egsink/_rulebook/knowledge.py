"""What a rule's query proves about the types that it binds."""

from __future__ import annotations

from egsink._dialects.signatures import Domain

BIT = "1"
_SCALAR = "scalar shape"


class _Classes(dict[str, str]):
    """A union-find, in which a number leads its class."""

    def find(self, item: str) -> str:
        while item in self:
            item = self[item]
        return item

    def join(self, a: str, b: str) -> None:
        a, b = self.find(a), self.find(b)
        if a != b:
            follower, leader = (b, a) if a.isdecimal() else (a, b)
            self[follower] = leader


class Knowledge:
    """A type is a variable or a number. Its shape is that of a vector or tensor, or none."""

    def __init__(self) -> None:
        self._types = _Classes()
        self._shapes = _Classes()
        self._domains: list[tuple[str, Domain]] = []
        self._masks = [BIT]
        self._widenings: list[tuple[str, str]] = []
        self._casts: list[tuple[str, str, str]] = []

    def equate(self, a: str, b: str) -> None:
        self._types.join(a, b)
        self.share_shape(a, b)

    def share_shape(self, a: str, b: str) -> None:
        self._shapes.join(_shape(a), _shape(b))

    def note_scalar(self, type: str, domain: Domain) -> None:
        self._shapes.join(_shape(type), _SCALAR)
        self.note_domain(type, domain)

    def note_domain(self, type: str, domain: Domain | None) -> None:
        if domain is not None:
            self._domains.append((type, domain))

    def note_mask(self, type: str) -> None:
        """Its elements are `i1`."""
        self._masks.append(type)

    def note_cast(self, cast: str, source: str, target: str) -> None:
        self._casts.append((cast, source, target))
        if cast in ("widen", "narrow"):
            self._widenings.append((source, target) if cast == "widen" else (target, source))

    def equal(self, a: str, b: str) -> bool:
        return self._types.find(a) == self._types.find(b)

    def differ(self, a: str, b: str) -> bool:
        a, b = self._types.find(a), self._types.find(b)
        return a != b and a.isdecimal() and b.isdecimal()

    def same_shape(self, a: str, b: str) -> bool:
        return self._shapes.find(_shape(a)) == self._shapes.find(_shape(b))

    def is_scalar(self, type: str) -> bool:
        return self.same_shape(type, BIT)

    def domain(self, type: str) -> Domain | None:
        if self._types.find(type).isdecimal():
            return "integer"
        return next((domain for other, domain in self._domains if self.equal(type, other)), None)

    def mask_for(self, type: str) -> str | None:
        """The type of a comparison of such values, if the query has it."""
        return next((mask for mask in self._masks if self.same_shape(type, mask)), None)

    def is_narrower(self, a: str, b: str) -> bool:
        reached = [a]
        for _ in self._widenings:
            reached = [w for n, w in self._widenings if any(self.equal(n, r) for r in reached)]
            if any(self.equal(wide, b) for wide in reached):
                return True
        return False

    def casts_between(self, cast: str, a: str, b: str) -> bool:
        """Whether the query has this kind of cast between the two types, in either direction."""
        return any(
            other == cast and self.equal(a, x) and self.equal(b, y)
            for other, source, target in self._casts
            for x, y in ((source, target), (target, source))
        )


def _shape(type: str) -> str:
    return _SCALAR if type.isdecimal() else type
