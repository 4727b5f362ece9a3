// RUN: split-file %s %t

// With no triple, llc would copy byte by byte.
// RUN: %opt %t/copy.mlir %{sequence}=relayout_to_llvm | mlir-translate --mlir-to-llvmir | llc -O3 \
// RUN:   | FileCheck %s --check-prefix=COPY
// COPY: memcpy

// RUN: %opt %t/given.mlir %{sequence}=relayout_to_llvm | FileCheck %s --check-prefix=GIVEN
// GIVEN: module attributes {llvm.target_triple = "riscv64-linux-gnu"}
// GIVEN: module @inner attributes {llvm.target_triple = "riscv64-linux-gnu"}

//--- copy.mlir
func.func @copy(%from: memref<100000xf32>, %to: memref<100000xf32>) {
  memref.copy %from, %to : memref<100000xf32> to memref<100000xf32>
  return
}

//--- given.mlir
module attributes {llvm.target_triple = "riscv64-linux-gnu"} {
  func.func @outer() { return }
  module @inner {
    func.func @inner() { return }
  }
}
