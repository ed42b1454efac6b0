"""An outside extractor: it knows only egraph-serialize's format, and prints the ids it chooses.

egsink egraph programs/rescale.mlir -o graph.json
python choose.py graph.json > choice.json
egsink egraph programs/rescale.mlir --choice choice.json
"""

import json
import sys
from pathlib import Path


def main(file: str) -> None:
    nodes = json.loads(Path(file).read_text(encoding="utf-8"))["nodes"]
    best: dict[str, tuple[float, str]] = {}
    # egsink lists each node after its children.
    for id, node in nodes.items():
        cost = node["cost"] + sum(best[nodes[child]["eclass"]][0] for child in node["children"])
        best[node["eclass"]] = min(best.get(node["eclass"], (cost, id)), (cost, id))
    print(json.dumps([id for _, id in best.values()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
