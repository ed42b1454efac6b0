#!/bin/sh
# Optimizes the LLVM IR in the file $1, and prints LLVM IR.
set -eu
mlir-translate-22 --import-llvm --mlir-print-op-generic --mlir-print-debuginfo "$1" -o imported.mlir
egsink opt --strict imported.mlir -o optimized.mlir
mlir-translate-22 --mlir-to-llvmir optimized.mlir
