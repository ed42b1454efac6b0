"""An exact extractor: an integer program, solved by HiGHS (pip install highspy).

python exact.py programs/rescale.mlir
"""

import sys
from pathlib import Path

import highspy

import egsink

MAX_ATTEMPTS = 20


class Exact:
    """The cheapest choice, with each shared node paid for once. The graph has no cycles."""

    def cheapest(self, graph: egsink.Graph) -> list[dict[str, str]]:
        """Choices in order of cost, up to the first legal one. The first bounds all from below."""
        solver = highspy.Highs()
        solver.silent()
        solver.setOptionValue("mip_rel_gap", 0.0)
        nodes = [node for members in graph.classes.values() for node in members]
        picks = {node.id: solver.addBinary(obj=node.cost) for node in nodes}
        needed = {
            eclass: solver.qsum(picks[node.id] for node in members)
            for eclass, members in graph.classes.items()
        }
        for eclass, count in needed.items():
            solver.addConstr(count == 1 if eclass in graph.roots else count <= 1)
        for node in nodes:
            for child in set(node.children):
                solver.addConstr(needed[child] >= picks[node.id])
        choices: list[dict[str, str]] = []
        while len(choices) < MAX_ATTEMPTS and not (choices and graph.is_legal(choices[-1])):
            solver.run()
            values = solver.vals(picks)
            choice, pending = {}, list(graph.roots)
            for eclass in pending:
                if eclass not in choice:
                    node = max(graph.classes[eclass], key=lambda node: values[node.id])
                    choice[eclass] = node.id
                    pending += node.children
            choices.append(choice)
            # The order of effects is not in the model, so an illegal choice is just ruled out.
            solver.addConstr(solver.qsum(picks[id] for id in choice.values()) <= len(choice) - 1)
        return choices

    def extract(self, graph: egsink.Graph) -> dict[str, str]:
        return graph.repair(self.cheapest(graph)[-1])


def main(file: str) -> None:
    text = Path(file).read_text(encoding="utf-8")
    searched = egsink.optimize(text, file=file)
    result = egsink.optimize(text, egsink.Options(extractor=Exact()), file=file)
    print(f"// input {result.cost_before:.2f}")
    print(f"// built-in {searched.cost_after:.2f}")
    print(f"// exact {result.cost_after:.2f}")
    print(result.text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
