"""The classic bottom-up extractor, beside the built-in search.

python extractor.py programs/rescale.mlir
"""

import sys
from pathlib import Path

import egsink


class BottomUp:
    """Gives each class its cheapest node, pricing shared children as if they were trees."""

    def extract(self, graph: egsink.Graph) -> dict[str, str]:
        costs: dict[str, float] = {}
        choice = {}
        # Children come first, so one pass is enough.
        for eclass, nodes in graph.classes.items():
            totals = {
                node.id: node.cost + sum(map(costs.__getitem__, node.children)) for node in nodes
            }
            choice[eclass] = min(totals, key=totals.__getitem__)
            costs[eclass] = totals[choice[eclass]]
        # Classes chosen one at a time may disagree on the order of effects.
        return graph.repair(choice)


def main(file: str) -> None:
    text = Path(file).read_text(encoding="utf-8")
    searched = egsink.optimize(text, file=file)
    result = egsink.optimize(text, egsink.Options(extractor=BottomUp()), file=file)
    print(f"// input {result.cost_before:.2f}")
    print(f"// built-in {searched.cost_after:.2f}")
    print(f"// bottom-up {result.cost_after:.2f}")
    print(result.text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
