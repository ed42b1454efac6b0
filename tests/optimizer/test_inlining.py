"""The `inline` family, and the private functions that it leaves unused."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import egsink
from llvm_tools import tool
from optimizing import differences, optimize, outlines

SQUARE = """
func.func {visibility} @square(%x: i32) -> i32 {attributes} {{
  %y = arith.muli %x, %x : i32
  return %y : i32
}}"""
CALLER = """
func.func @f(%x: i32) -> i32 {
  %a = call @square(%x) : (i32) -> i32
  %b = call @square(%a) : (i32) -> i32
  return %b : i32
}"""


def module(visibility="private", attributes="", rest=""):
    return SQUARE.format(visibility=visibility, attributes=attributes) + CALLER + rest


def chain(length, callee="big"):
    lines = [f"%v{k + 1} = arith.muli %v{k}, %v0 : i32" for k in range(length)]
    head = f"func.func private @{callee}(%v0: i32) -> i32"
    return f"{head} {{ {' '.join(lines)} return %v{length} : i32 }}"


def test_a_private_function_goes_with_its_last_use():
    assert outlines(optimize(module()).text) == {"f": "muli muli"}


@pytest.mark.parametrize(
    "text",
    [
        module(visibility=""),
        module(rest='\n"my.table"() {entries = [@square]} : () -> ()'),
        module(rest='\n"my.table"() {entry = @"square"} : () -> ()'),
        "#entry = #my.entry<@square>\n" + module(),
        f'module @inner {{ {module()} }}\n"my.launch"() {{kernel = @inner::@square}} : () -> ()',
        f"module attributes {{my.entry = @square}} {{ {module()} }}",
        f'module {{ {module()} }}\nmodule {{ "my.patch"() {{target = @square}} : () -> () }}',
        f'module {{ {module()} }}\n"my.patch"() {{target = @square}} : () -> ()',
    ],
)
def test_a_function_that_is_public_or_named_elsewhere_stays(text):
    assert outlines(optimize(text).text) == {"square": "muli", "f": "muli muli"}


def test_a_use_of_a_namesake_in_another_module_keeps_nothing():
    text = f"module {{ {module()} }}\nmodule {{ {module(attributes='attributes {no_inline}')} }}"
    assert optimize(text).text.count("func.func private @square") == 1


def test_a_function_that_had_no_use_stays_with_what_it_calls():
    unused = """
    func.func private @unused(%x: i32) -> i32 {
      %a = call @square(%x) {no_inline} : (i32) -> i32
      return %a : i32
    }"""
    assert outlines(optimize(module(rest=unused)).text).keys() == {"square", "f", "unused"}


@pytest.mark.parametrize(
    "attributes",
    [
        "no_inline",
        'passthrough = ["noinline"]',
        'passthrough = ["optnone"]',
        "llvm.linkage = #llvm.linkage<linkonce>",
        "my.unknown",
    ],
)
def test_marks_on_the_callee_are_obeyed(attributes):
    text = optimize(module(attributes=f"attributes {{{attributes}}}")).text
    assert outlines(text)["f"] == "call call"


def test_an_argument_that_is_passed_by_copy_is_not_inlined():
    text = """
    llvm.func internal @g(%p: !llvm.ptr {ATTRIBUTE}, %x: i32) {
      llvm.store %x, %p : i32, !llvm.ptr
      llvm.return
    }
    llvm.func @f(%p: !llvm.ptr, %x: i32) {
      llvm.call @g(%p, %x) : (!llvm.ptr, i32) -> ()
      llvm.return
    }"""
    for attribute, expected in [("llvm.byval = i32", "call"), ("llvm.noundef", "store")]:
        command = [tool("mlir-opt"), "--mlir-print-op-generic"]
        given = text.replace("ATTRIBUTE", attribute)
        generic = subprocess.run(command, input=given, capture_output=True, text=True).stdout
        assert outlines(optimize(generic).text)["f"] == expected


def test_only_the_named_function_changes():
    assert outlines(optimize(module(), function="f").text) == {"square": "muli", "f": "muli muli"}


def test_the_family_can_be_left_out():
    assert outlines(optimize(module(), disable="inline").text)["f"] == "call call"


def test_mutual_recursion_ends_and_keeps_its_meaning():
    function = """
    func.func {visibility} @{name}(%n: i8) -> i8 {{
      %one = arith.constant 1 : i8
      %more = arith.cmpi sgt, %n, %one : i8
      %r = scf.if %more -> i8 {{
        %less = arith.shrui %n, %one : i8
        %x = func.call @{other}(%less) : (i8) -> i8
        %y = arith.addi %x, %n : i8
        scf.yield %y : i8
      }} else {{
        scf.yield %n : i8
      }}
      return %r : i8
    }}"""
    text = function.format(visibility="", name="even", other="odd")
    text += function.format(visibility="private", name="odd", other="even")
    after = optimize(text).text
    assert after.count("call") <= 2
    assert differences(text, after) == []


def test_a_large_function_is_inlined_only_at_its_last_use():
    call = "%{} = call @big(%{}) : (i32) -> i32"
    once = f"func.func @f(%x: i32) -> i32 {{ {call.format('a', 'x')} return %a : i32 }}"
    twice = once.replace("return %a", f"{call.format('b', 'a')} return %b")
    assert "call" not in optimize(chain(300) + once).text
    assert optimize(chain(300) + twice).text.count("call") == 2


def test_a_tree_of_calls_does_not_grow_without_bound():
    text = chain(2, "f0")
    for k in range(1, 24):
        calls = [f"%{b} = call @f{k - 1}(%{a}) : (i32) -> i32" for a, b in ("xy", "yz")]
        text += f"func.func @f{k}(%x: i32) -> i32 {{ {' '.join(calls)} return %z : i32 }}"
    assert 2 < max(each.size_after for each in optimize(text, only="inline").functions) < 200


def test_work_for_a_select_in_the_callee_sinks_and_a_pure_call_too():
    text = """
    func.func private @pick(%c: i1, %x: i32, %y: i32) -> i32 {
      %r = arith.select %c, %x, %y : i32
      return %r : i32
    }
    func.func @f(%n: index, %x: i32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {
        %c = arith.cmpi ugt, %i, %c1 : index
        %k = arith.index_cast %i : index to i32
        %a = func.call @big(%k) {no_inline} : (i32) -> i32
        %r = func.call @pick(%c, %a, %x) : (i1, i32, i32) -> i32
        vector.print %r : i32
      }
      return
    }"""
    found = outlines(optimize(chain(9) + text).text)
    assert found["f"] == "for{cmpi if{call index_cast}{} print}"


def test_inlined_ops_say_where_they_were_called():
    text = module().replace("%x, %x : i32", '%x, %x : i32 loc("callee.c":1:2)')
    text = text.replace("(%x) : (i32) -> i32", "(%x) : (i32) -> i32 loc(#site)")
    after = optimize(text + '\n#site = loc("caller.c":3:4)').text
    command = [tool("mlir-opt"), "--mlir-print-debuginfo", "--mlir-print-local-scope"]
    printed = subprocess.run(command, input=after, capture_output=True, text=True).stdout
    assert re.search(r'muli.*callsite\("callee.c":1:2 at "caller.c":3:4\)', printed)


def test_workers_get_the_callees():
    with ThreadPoolExecutor(1) as executor:
        assert egsink.optimize(module(), executor=executor).text == optimize(module()).text


def test_copies_that_run_once_leave_room_for_one_in_a_loop():
    work = " ".join(f"%v{k + 1} = arith.muli %v{k}, %k : i32" for k in range(100))
    text = f"func.func @scale(%v0: i32, %k: i32) -> i32 {{ {work} return %v100 : i32 }}"
    call = "%k{0} = arith.constant {0} : i32 "
    call += "%x{0} = func.call @scale(%x{1}, %k{0}) : (i32, i32) -> i32"
    text += f"""
    func.func @f(%x2: i32, %n: index, %step: index) -> i32 {{
      {" ".join(call.format(k + 1, k) for k in range(2, 52))}
      %r = scf.for %i = %step to %n step %step iter_args(%x98 = %x52) -> i32 {{
        {call.format(99, 98)}
        scf.yield %x99 : i32
      }}
      return %r : i32
    }}"""
    before, loop = optimize(text, only="inline").text.split("scf.for")
    assert "call" not in loop
    assert 40 < before.count("call") < 50
