import re

from optimizing import ROOT, optimize


def test_the_example_is_the_file_and_its_real_output():
    before, after = re.findall(r"```mlir\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert before == (ROOT / "examples/lifted.mlir").read_text()
    assert after == optimize(before).text


def test_every_link_between_pages_leads_to_a_file():
    broken = [
        (page.name, target)
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        for target in re.findall(r"\]\((?!https:|#)([\w./-]+\.\w+|LICENSE)[#)]", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
