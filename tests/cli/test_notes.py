"""What the user is told when egsink could not do all of its work."""

import pytest

from optimizing import optimize

FOREIGN = """
func.func @f(%x: f32) -> f32 {
  %y = "my.exp"(%x) : (f32) -> f32
  %z = "arith.addf"(%y, %y) <{roundingmode = 1 : i32}> : (f32, f32) -> f32
  return %z : f32
}
"""
PLAIN = "func.func @f(%x: f32) -> f32 { return %x : f32 }\n"


def test_one_note_names_the_ops_that_stood_in_the_way(opt):
    (note,) = opt(FOREIGN).err.splitlines()
    assert note.startswith("<stdin>: note: undescribed ops")
    assert "my.exp, arith.addf (for the property 'roundingmode')" in note
    assert "--dialect" in note


def test_all_parts_of_a_file_share_that_note(opt):
    parts = "// -----\n".join([FOREIGN, PLAIN, FOREIGN.replace("my.exp", "your.exp")])
    (note,) = opt(parts, "--split-input-file").err.splitlines()
    assert "my.exp" in note and "your.exp" in note


def test_many_ops_are_summed_up_by_dialect(opt):
    ops = "".join(f'"d{n // 7}.op{n}"() : () -> f32\n' for n in range(14))
    assert "d0.op5 and 8 more of d0, d1;" in opt(f"func.func @f() {{ {ops} return }}").err


@pytest.mark.parametrize("text", [PLAIN, 'func.func @f() { "my.print"() : () -> () return }'])
def test_there_is_no_note_when_nothing_was_in_the_way(opt, text):
    assert opt(text).err == ""


def test_quiet_drops_notes_but_no_errors(opt):
    assert opt(FOREIGN, "--quiet").err == ""
    assert "error:" in opt("func.func @f(", "--quiet").err


def test_a_function_op_that_is_not_described_is_named(opt):
    note = opt('"tt.func"() ({ "tt.return"() : () -> () }) {sym_name = "f"} : () -> ()').err
    assert "found no function" in note and "tt.func" in note and "function = true" in note


def test_a_body_that_is_not_entered_is_named(opt, egsink):
    text = """
    func.func @f(%x: index) -> tensor<4xindex> {
      %t = "tensor.generate"() ({
      ^bb0(%i: index):
        %y = arith.muli %x, %x : index
        "tensor.yield"(%y) : (index) -> ()
      }) : () -> tensor<4xindex>
      return %t : tensor<4xindex>
    }"""
    assert "bodies of these ops were not entered: tensor.generate" in opt(text).err
    assert "its body is not entered" in egsink("explain", "-", stdin=text).out


def test_explain_says_that_an_op_is_not_described(egsink):
    explained = egsink("explain", "-", "--line", "3", stdin=FOREIGN)
    assert "describe it with --dialect" in explained.out
    assert "no rule matched" not in explained.out
    assert "note: undescribed ops" in explained.err


def test_a_dialect_file_that_describes_no_op_gets_a_warning(opt, tmp_path):
    (tmp_path / "my.toml").write_text('format = 2\n[[op]]\nnames = "my.exp"')
    assert "my.toml: warning" not in opt(FOREIGN, "--dialect", "my.toml").err
    warning = "my.toml: warning: this dialect file describes no op of <stdin>\n"
    assert opt(PLAIN, "--dialect", "my.toml").err == warning


def lifted_loops(depth):
    body = ""
    for n in range(depth):
        body = f"""
        %r{n} = scf.while (%i{n} = %c0) : (index) -> index {{
          %b{n} = arith.cmpi slt, %i{n}, %n : index
          %s{n} = scf.if %b{n} -> index {{
            vector.print %i{n} : index
            {body}
            %j{n} = arith.addi %i{n}, %c1 : index
            scf.yield %j{n} : index
          }} else {{
            scf.yield %i{n} : index
          }}
          scf.condition(%b{n}) %s{n} : index
        }} do {{
        ^bb0(%z{n}: index):
          scf.yield %z{n} : index
        }}"""
    constants = "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index"
    return f"func.func @f(%n: index) {{ {constants} {body} return }}"


def test_rounds_go_on_while_they_gain():
    result = optimize(lifted_loops(6))
    assert (result.text.count("scf.for"), result.warnings) == (6, [])


@pytest.mark.parametrize(
    ("constants", "limit"),
    [
        (["_driver.batch.OPS_IN_ALL_ROUNDS"], "round limit"),
        (["_extraction.search.MIN_WORK", "_extraction.search.WORK_PER_CLASS"], "search limit"),
    ],
)
def test_a_budget_that_ran_out_is_reported(monkeypatch, constants, limit):
    for constant in constants:
        monkeypatch.setattr(f"egsink.{constant}", 0)
    result = optimize(lifted_loops(4))
    assert result.functions[0].stopped == limit
    assert f"note: @f reached the {limit}" in result.warnings[0]
