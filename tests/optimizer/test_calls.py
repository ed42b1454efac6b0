"""What a call's callee, and the marks on either, allow."""

import pytest

from optimizing import optimize, outlines, sorted_outline

CALL = "func.call @g() : () -> ()"
UNSWITCHABLE = """
func.func @f(%c: i1, %m: memref<?xi32>, %a: i32, %p: () -> ()) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c1 {{
    scf.if %c {{ memref.store %a, %m[%i] : memref<?xi32> }}
    {call}
  }}
  return
}}"""
EXTERNAL = "func.func private @g()"
KERNEL_THAT_CALLS_F = """
func.func @k(%c: i1, %m: memref<?xi32>, %a: i32, %p: () -> ()) {
  %lane = "gpu.lane_id"() : () -> index
  call @f(%c, %m, %a, %p) : (i1, memref<?xi32>, i32, () -> ()) -> ()
  return
}"""
INDIRECT = "func.call_indirect %p() : () -> ()"


def copies_of_call(around, call=CALL, holder="{}"):
    text = optimize(holder.format(around + UNSWITCHABLE.format(call=call)), function="f").text
    return text.partition("func.func @f(")[2].count("call")


@pytest.mark.parametrize("call", [CALL, INDIRECT])
def test_a_plain_call_is_copied(call):
    assert copies_of_call(EXTERNAL, call) == 2


@pytest.mark.parametrize(
    "around",
    [
        EXTERNAL + ' attributes {passthrough = ["convergent"]}',
        EXTERNAL + ' attributes {passthrough = ["nounwind", "noduplicate"]}',
        EXTERNAL + " attributes {llvm.convergent}",
        EXTERNAL + " attributes {convergent}",
        "func.func private @h() attributes {convergent}\n"
        "func.func @g() { call @h() : () -> () return }",
        'func.func @g() { "my.sync"() : () -> () call @g() : () -> () return }',
        "func.func @g() attributes {llvm.linkage = #llvm.linkage<weak>} "
        '{ "my.sync"() : () -> () return }',
        EXTERNAL + '\nfunc.func @k() attributes {nvvm.kernel} { "func.return"() : () -> () }',
        EXTERNAL + KERNEL_THAT_CALLS_F,
    ],
)
def test_a_call_that_may_be_convergent_is_not_copied(around):
    assert copies_of_call(around) == 1


def test_a_mark_on_the_call_or_on_a_quoted_name_counts():
    assert copies_of_call(EXTERNAL, "func.call @g() {convergent} : () -> ()") == 1
    quoted = 'func.func private @"g 1"() attributes {convergent}'
    assert copies_of_call(quoted, 'func.call @"g 1"() : () -> ()') == 1


def test_a_pointer_may_lead_to_a_convergent_function():
    assert copies_of_call(EXTERNAL + " attributes {convergent}", INDIRECT) == 1


@pytest.mark.parametrize(
    "holder",
    [
        '"gpu.module"() <{{sym_name = "m"}}> ({{ {} }}) : () -> ()',
        'module attributes {{llvm.target_triple = "nvptx64-nvidia-cuda"}} {{ {} }}',
    ],
)
@pytest.mark.parametrize("call", [CALL, INDIRECT])
def test_on_a_gpu_any_unseen_callee_may_be_convergent(holder, call):
    assert copies_of_call(EXTERNAL, call, holder) == 1


def loads_left(callee, call=CALL, type="memref<i32>", user=""):
    text = f"""{callee}
    func.func @f(%a: i32) -> i32 {{
      %m = memref.alloc() : {type}
      {user}
      memref.store %a, %m[] : {type}
      {call}
      %r = memref.load %m[] : {type}
      return %r : i32
    }}"""
    return optimize(text, function="f").text.count("%r = memref.load")


@pytest.mark.parametrize("type", ["memref<i32>", "memref<i32, #gpu.address_space<private>>"])
def test_a_call_cannot_write_a_private_buffer(type):
    assert loads_left(EXTERNAL, type=type) == 0


def test_nothing_is_known_across_a_call_that_returns_twice():
    assert loads_left(EXTERNAL + ' attributes {passthrough = ["returns_twice"]}') == 1
    assert loads_left(EXTERNAL, "func.call @g() {returns_twice} : () -> ()") == 1
    assert loads_left("func.func private @_setjmp()", "func.call @_setjmp() : () -> ()") == 1


@pytest.mark.parametrize("callee", [EXTERNAL, 'func.func @g() { "my.sync"() : () -> () return }'])
@pytest.mark.parametrize("space", ["3", "#gpu.address_space<workgroup>", "#my.space<shared>"])
def test_other_threads_reach_a_shared_address_space(callee, space):
    assert loads_left(callee, type=f"memref<i32, {space}>") == 1


def test_a_buffer_that_an_undescribed_region_uses_is_not_private():
    task = '"my.later"() ({ memref.store %a, %m[] : memref<i32> "my.end"() : () -> () }) : () -> ()'
    assert loads_left(EXTERNAL, user=task) == 1


@pytest.mark.parametrize(
    ("marks", "left"),
    [
        ("llvm.linkage = #llvm.linkage<internal>", ""),
        ("llvm.linkage = #llvm.linkage<weak>", "call"),
        ("llvm.linkage = #llvm.linkage<linkonce_odr>", "call"),
        ("linkage = #llvm.linkage<available_externally>", "call"),
        ('passthrough = ["optnone"]', "call"),
    ],
)
def test_only_a_final_body_says_what_a_call_does(marks, left):
    text = f"func.func @g() attributes {{{marks}}} {{ return }} func.func @f() {{ {CALL} return }}"
    assert outlines(optimize(text).text)["f"] == sorted_outline(left)


@pytest.mark.parametrize("mark", ["optimize_none", 'passthrough = ["noinline", "optnone"]'])
def test_a_function_marked_optnone_is_skipped(mark):
    text = f"func.func @f(%a: i32) attributes {{{mark}}} {{ arith.addi %a, %a : i32 return }}"
    result = optimize(text)
    assert "arith.addi" in result.text
    assert result.functions[0].skipped == "it is marked as not to be optimized"


def test_a_block_whose_address_is_taken_stays():
    text = """
    func.func @f(%a: i32) {
      %no = arith.constant false
      cf.cond_br %no, ^label, ^out
    ^label:
      "llvm.blocktag"() <{tag = #llvm.blocktag<id = 1>}> : () -> ()
      return
    ^out:
      return
    }"""
    assert "llvm.blocktag" in optimize(text).text
