#!/bin/sh
# Describes tosa from its TableGen file, and prints the file $1 optimized.
set -eu
include=$(llvm-config-22 --includedir)
llvm-tblgen-22 --dump-json -I "$include" "$include/mlir/Dialect/Tosa/IR/TosaOps.td" -o tosa.json
egsink dialect from-tblgen tosa.json -o tosa.toml
egsink opt --strict --dialect tosa.toml --via mlir-opt-22 "$1"
