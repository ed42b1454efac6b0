"""Measures rule sets on every .mlir file of a folder, and writes one row of CSV for each pair.

python sweep.py programs -o sweep.csv sink hoist sink,hoist,fold
"""

import argparse
import csv
from pathlib import Path

import egsink

COLUMNS = ("file", "rules", "cost_before", "cost_after", "ops_after", "seconds", "error")


def measure(path: Path, families: str) -> dict[str, object]:
    options = egsink.Options(only=None if families == "all" else families.split(","))
    try:
        result = egsink.optimize(path.read_text(encoding="utf-8"), options, file=path.name)
    except (egsink.Error, OSError, UnicodeDecodeError) as error:
        return {"error": str(error).splitlines()[0]}
    return {
        "cost_before": round(result.cost_before, 2),
        "cost_after": round(result.cost_after, 2),
        "ops_after": sum(function.size_after for function in result.functions),
        "seconds": round(sum(result.seconds.values()), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", dest="output", type=Path, required=True)
    parser.add_argument("sets", nargs="+", metavar="A,B", help="rule families, or `all`")
    arguments = parser.parse_args()
    with arguments.output.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, COLUMNS)
        writer.writeheader()
        for path in sorted(arguments.folder.rglob("*.mlir")):
            for families in arguments.sets:
                name = path.relative_to(arguments.folder).as_posix()
                writer.writerow({"file": name, "rules": families, **measure(path, families)})


if __name__ == "__main__":
    main()
