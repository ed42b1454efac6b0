"""Wrong twins of the built-in rules on StableHLO."""

import copy

from egsink._format3.rules import TensorRule
from egsink._format3.syntax import Syntax
from egsink._rulebook.sexp import Source, show

_FLIPPED = "(stablehlo.reverse {{dimensions [0]}} {})".format
SLIPS = {
    "drop-idle-transpose": ("(identity p)", "(= p [1 0])"),
    "drop-idle-broadcast": ("(identity d)", "(= d [1 0])"),
    "join-reshapes": ("(reshape x", f"(reshape {_FLIPPED('x')}"),
    "join-transposes": ("(permuted q p)", "(permuted p q)"),
    "join-broadcasts": ("(permuted outer inner)", "(permuted (reversed outer) inner)"),
    "transpose-broadcast": ("(shape v) (position p d)", "(shape v) (permuted p d)"),
    "broadcast-reshape": ("(permuted d (long", "(permuted (reversed d) (long"),
    "reshape-broadcast": ("(same-axes w v d)", "(repeat 0 (rank x))"),
    "join-slices": ("(+ a (* b s))", "(+ a b)"),
    "add-zero": ("(Int 0)", "(Int 1)"),
    "count-is-not-negative": ('"LT"', '"LE"'),
    "select-constant": ("b a)", "a b)"),
    "select-same": ("_ x x", "_ x _"),
    "select-negated": ("b a)", "a b)"),
    "select-negated-whole": ("m b a", "m a b"),
    "compare-before-broadcast": ("i k)", "k i)"),
    "convert-before-broadcast": ("(shape v) d)", "(shape v) (- (rank v) 1 d))"),
    "compare-boolean": ("m (stablehlo.not m)", "(stablehlo.not m) m"),
    "convert-boolean-back": (" m :when", " (stablehlo.not m) :when"),
    "scalar-select-to-branch": ("(if c a b)", "(if c b a)"),
    "uniform-select-to-branch": ("[]) a b)", "[]) b a)"),
    "flag-times-to-branch": ("(like 0 x)", "(like 1 x)"),
    "times-flag-to-branch": ("(drops-to-zero x)", '(fast-math "nnan")'),
    "regroup-products-right": ("(matmul b c", "(matmul c b"),
    "regroup-products-left": ("(matmul a b", "(matmul b a"),
    "guard-lanes": ("(any m)", "(stablehlo.not (any (stablehlo.not m)))"),
    "guard-scalar-lanes": ("(any m)", "(any (stablehlo.not m))"),
    "guard-other-lanes": ("(any (stablehlo.not m))", "(any m)"),
    "guard-other-scalar-lanes": ("a b) a :chance", "a b) b :chance"),
    "mask-scatter": ("scatter m d", "scatter (stablehlo.not m) d"),
    "mask-other-scatter": ("(stablehlo.not m)", "m"),
    "mask-update": ("x & index)) & index)", "x & (each [i index] (like 0 i)))) & index)"),
    "share-right-weights": ("(position rest ws)", "(- 1 (position rest ws))"),
    "share-left-weights": ("(position rest ws)", "(- 1 (position rest ws))"),
    "stack-transposed": ("(permuted index p)", "index"),
    "slice-before-transpose": ("(permuted index (inverse p))", "(permuted index p)"),
    "slice-pointwise": ("[x xs]", "[x (reversed xs)]"),
    "slice-broadcast": ("(strided x", f"(strided {_FLIPPED('x')}"),
    "slice-transpose": ("(strided x", f"(strided {_FLIPPED('x')}"),
    "slice-reverse": ("(- (shape x) start span)", "start"),
    "slice-product": ("(strided x", f"(strided {_FLIPPED('x')}"),
    "dynamic-slice-product": ("(permuted index there)", "(permuted (reversed index) own)"),
    "slice-concatenation": ("[(item pieces k) from]", "[(last pieces) from]"),
    "slice-padding": ("(- start low) (- limit low)", "(- start start) (- limit start)"),
    "read-after-update": ("& index) & index)", "& index) & _)"),
    "gather-pointwise": ("where} x indices)", "where} x (like 0 indices))"),
    "gather-concatenation": ("[x pieces]", "[x (reversed pieces)]"),
    "gather-padding": ("none low) (append none high)", "none high) (append none low)"),
    "gather-product": ("(rows a i", "(rows a (like 0 i)"),
    "product-before-gather": ("(element v)) i", "(element v)) (like 0 i)"),
    "gather-product-elements": ("[[i j]", "[[j i]"),
    "gather-diagonal": ("[(- 1 bs) bs]", "[bs (- 1 bs)]"),
    "diagonal-of-product": ("[0 1] [1])", "[0 1] [0])"),
    "one-hot-product": ('"GE" 0', '"GE" 1'),
    "write-out-product": ("(indices (sizes a as))", "(take (indices (sizes a as)) 1)"),
    "cut-product": ("(total (each", "(last (each"),
    "write-out-reduction": ("(started f start", "(started f (like 0 start)"),
    "fold-long-reduction": ("(range 0 n piece)", "(range piece n piece)"),
    "write-out-running-sum": ("(last sums)", "(item sums 0)"),
    "running-sum-as-loop": ("[i 0 n 1]", "[i 1 n 1]"),
    "write-out-cholesky": ("(full 0 (shape", "(full 1 (shape"),
    "write-out-triangular-solve": ("(= diag 85)", "(= diag 0)"),
    "write-out-lu": ("(append pivots [pivot])", "(append [pivot] pivots)"),
    "drop-lu-check": ('"GE"', '"EQ"'),
    "gather-as-selects": ('"GE"', '"EQ"'),
    "scatter-as-select": ('"EQ"', '"LE"'),
    "pad-as-update": ("[k low]", "[k high]"),
    "write-out-convolution": ("[c & shift]) (shape v)", "[0 & shift]) (shape v)"),
    "lay-out-convolution": ("(permuted taps (inverse plain))", "taps"),
    "write-out-pool": ("(combined f", "(last"),
    "write-out-pool-gradient": ("keeps best (item others k)", "keeps (item others k) best"),
    "pack-argmax": ("(packed keys axis)", "(packed (stablehlo.not keys) axis)"),
    "pack-sort": ("(sort-keys x axis)", "(packed (key x (least i32)) axis)"),
    "slice-sort": ("(sorted-part x", f"(sorted-part {_FLIPPED('x')}"),
    "slice-sort-of-several": ("(sorted-part x", f"(sorted-part {_FLIPPED('x')}"),
    "lay-out-broadcast": ("(position places (sorted places))", "(axes x)"),
    "lay-out-iota": ("(position p k)", "(item p k)"),
    "lay-out-pointwise": ("[x xs]", "[x (reversed xs)]"),
    "lay-out-reshape": ("(moved x (to-end x))", "x"),
    "lay-out-slice": ("(moved x p)", f"(moved {_FLIPPED('x')} p)"),
    "lay-out-dynamic-slice": ("(permuted index p)", "index"),
    "lay-out-update": ("(permuted index p)", "index"),
    "lay-out-concatenation": ("[x pieces]", "[x (reversed pieces)]"),
    "lay-out-pad": ("(moved x p)", f"(moved {_FLIPPED('x')} p)"),
    "lay-out-reverse": ("(position p d)", "d"),
    "lay-out-reduction": ("[start]", "[(like 1 start)]"),
    "lay-out-reduction-of-pairs": ("[x y]", f"[x {_FLIPPED('y')}]"),
    "lay-out-gather": ("(moved x p)", f"(moved {_FLIPPED('x')} p)"),
    "lay-out-carry": ("(moved next p)", "y"),
}
"""By rule, a part of its text on one line, and a slip of the pen in its place."""


def with_slip(rule):
    old, new = SLIPS[rule.name]
    text = show(rule.written)
    assert old in text
    source, own = Source("twin.egg", f"(format 3) {text.replace(old, new)}"), rule._syntax
    return TensorRule(Syntax(source, source.read()[1], own.dialects, own.definitions), rule.family)


def without_guard(rule, position):
    twin = copy.copy(rule)
    twin.guards = rule.guards[:position] + rule.guards[position + 1 :]
    return twin
