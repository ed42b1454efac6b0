"""Properties that a description does not list, users' attributes, and the width of `index`."""

import pytest

import egsink
from optimizing import optimize, outlines

SUM = """
func.func @f() -> f32 {{
  %a = arith.constant 1.0 : f32
  %b = arith.constant 2.0 : f32
  %s = "arith.addf"(%a, %b) {extra} : (f32, f32) -> f32
  return %s : f32
}}"""


@pytest.mark.parametrize(
    ("extra", "left"),
    [
        ("<{fastmath = #arith.fastmath<nnan>}>", ""),
        ("<{roundingmode = 2 : i32}>", "addf"),
        ("{roundingmode = 2 : i32}", "addf"),
        ("<{newer}>", "addf"),
        ("<{fastmath = #arith.fastmath<newer>}>", "addf"),
        ("{my.tag}", "addf"),
    ],
)
def test_only_an_op_that_is_understood_whole_is_folded(extra, left):
    assert outlines(optimize(SUM.format(extra=extra)).text)["f"] == left


IN_LOOP = """
func.func @f(%x: i64, %n: index, %step: index) {{
  scf.for %i = %step to %n step %step {{
    %p = "{name}"(%x) {extra} : (i64) -> !llvm.ptr
    "my.use"(%p) : (!llvm.ptr) -> ()
  }}
  return
}}"""


def is_hoisted(name, extra, **options):
    text = optimize(IN_LOOP.format(name=name, extra=extra), **options).text
    return text.index(name) < text.index("scf.for")


def test_a_promise_in_a_property_is_not_speculated():
    assert is_hoisted("llvm.inttoptr", "")
    promise = "dereferenceable = #llvm.dereferenceable<bytes = 8>"
    assert not is_hoisted("llvm.inttoptr", f"<{{{promise}}}>")
    assert not is_hoisted("llvm.inttoptr", f"{{{promise}}}")


@pytest.mark.parametrize(
    ("version", "keys", "extra", "moves"),
    [
        (1, "", "<{mode = 1}>", True),
        (2, "", "", True),
        (2, "", "<{mode = 1}>", False),
        (2, 'properties = "mode"', "<{mode = 1}>", True),
        (2, "values.mode = [0, 1]", "<{mode = 1 : i32}>", True),
        (2, "values.mode = [0, 1]", "<{mode = 2 : i32}>", False),
        (2, 'values.mode = ["a", "b"]', "<{mode = #my.mode<a, b>}>", True),
        (2, 'values.mode = ["a", "b"]', "<{mode = #my.mode<a, c>}>", False),
    ],
)
def test_an_entry_lists_what_it_understands(tmp_path, version, keys, extra, moves):
    file = tmp_path / "my.toml"
    entry = f'[[op]]\nnames = "my.op"\nspeculatable = true\ncopyable = true\n{keys}'
    file.write_text(f"format = {version}\n{entry}")
    assert is_hoisted("my.op", extra, dialects=file) == moves


def test_a_key_of_format_2_is_refused_in_format_1(tmp_path):
    file = tmp_path / "my.toml"
    file.write_text('format = 1\n[[op]]\nnames = "my.op"\nproperties = []')
    with pytest.raises(egsink.SourceError, match="4:1: error: 'properties' needs 'format = 2'"):
        optimize("", dialects=file)


@pytest.mark.parametrize(
    "body",
    [
        "%r = arith.muli %a, %c8 {my.tag} : i32",
        "%x = arith.addi %a, %b : i32 %y = arith.addi %a, %b {my.tag} : i32\n"
        "%r = arith.muli %x, %y : i32",
        "%x = memref.load %m[] : memref<i32> %y = memref.load %m[] {my.tag} : memref<i32>\n"
        "%r = arith.muli %x, %y : i32",
        "memref.store %a, %m[] : memref<i32> %r = memref.load %m[] {my.tag} : memref<i32>",
        "%r = scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 } {my.tag}",
        "%r = scf.for %i = %a to %b step %c8 iter_args(%s = %a) -> i32 : i32 {\n"
        "%x = arith.addi %i, %a {my.tag} : i32 %y = arith.addi %x, %b : i32\n"
        "%z = arith.xori %y, %s : i32 scf.yield %z : i32 }",
    ],
)
def test_an_attribute_of_the_users_survives(body):
    text = f"""
    func.func @f(%a: i32, %b: i32, %c: i1, %m: memref<i32>) -> i32 {{
      %c8 = arith.constant 8 : i32
      {body}
      return %r : i32
    }}"""
    assert optimize(text).text.count("my.tag") == 1
    untagged = text.replace("{my.tag}", "")
    assert optimize(untagged).text != optimize(text).text.replace(" {my.tag}", "")


ROUND_TRIP = """
func.func @f(%x: {type}) -> {type} {{
  %i = arith.index_cast %x : {type} to index
  %y = arith.index_cast %i : index to {type}
  return %y : {type}
}}"""


def with_layout(entry, text):
    return f"module attributes {{dlti.dl_spec = #dlti.dl_spec<{entry}>}} {{ {text} }}"


@pytest.mark.parametrize(
    ("entry", "type", "casts"),
    [
        ("index = 32 : i32", "i64", 2),
        ("#dlti.dl_entry<index, 32 : i64>", "i64", 2),
        ("index = 32", "i32", 0),
        ("index = 16", "i32", 2),
        ("index = 64", "i64", 0),
        ("i32 = dense<32> : vector<2xi64>", "i64", 0),
    ],
)
def test_a_cast_through_index_is_folded_only_if_it_fits(entry, type, casts):
    text = with_layout(entry, ROUND_TRIP.format(type=type))
    assert optimize(text).text.count("index_cast") == casts


def test_each_module_has_its_own_width():
    function = ROUND_TRIP.format(type="i64")
    narrow = with_layout("index = 32", f"module {{ {function} }}")
    first, second = optimize(f"{narrow} module {{ {function} }}").text.split("@f")[1:]
    assert (first.count("index_cast"), second.count("index_cast")) == (2, 0)


def test_index_constants_wrap_at_that_width():
    function = """
    func.func @f() -> i1 {
      %big = arith.constant 2147483647 : index
      %one = arith.constant 1 : index
      %sum = arith.addi %big, %one : index
      %less = arith.cmpi slt, %sum, %one : index
      return %less : i1
    }"""
    assert "arith.constant true" in optimize(with_layout("index = 32", function)).text
