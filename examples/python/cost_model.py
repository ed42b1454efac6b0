"""A cost model for a target where branches are dear, as on a GPU whose lanes diverge.

python cost_model.py programs/rescale.mlir
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import egsink


@dataclass(frozen=True)
class DearBranches:
    branch: float = 50.0

    def cost(self, op: egsink.Op, default: float) -> float:
        return self.branch if op.name in ("scf.if", "cf.cond_br") else default


def main(file: str) -> None:
    options = egsink.Options(cost_model=DearBranches())
    result = egsink.optimize(Path(file).read_text(encoding="utf-8"), options, file=file)
    print(f"// cost {result.cost_before:.2f} -> {result.cost_after:.2f}")
    print(result.text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
