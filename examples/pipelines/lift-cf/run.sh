#!/bin/sh
# Lifts the basic blocks in the file $1 to scf, and prints them optimized.
set -eu
mlir-opt-22 --lift-cf-to-scf "$1" -o lifted.mlir
egsink opt --strict lifted.mlir
