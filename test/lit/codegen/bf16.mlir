// RUN: relayout-opt %s --relayout-cpu=vector-bits=256 --cse --relayout-to-llvm | mlir-translate --mlir-to-llvmir | \
// RUN:   llc -O2 -mtriple=x86_64-linux-gnu -mattr=+avx2 | FileCheck %s --implicit-check-not=__truncsfbf2

// x86 has no bf16 vectors, yet each one is moved by a single instruction.
// CHECK-LABEL:   {{^}}rows:
// CHECK-COUNT-3: vmov{{(ups|dqu)}} %ymm{{[0-9]+}}, {{.*}}(
// CHECK:         retq
func.func @rows(%in: memref<8x48xbf16>, %out: memref<8x48xbf16, strided<[51, 1]>>) {
  memref.copy %in, %out : memref<8x48xbf16> to memref<8x48xbf16, strided<[51, 1]>>
  return
}

// CHECK-LABEL: {{^}}run_time_fill:
func.func @run_time_fill(%in: tensor<?x?xbf16>, %out: tensor<?x?x8x8xbf16>, %fill: bf16) -> tensor<?x?x8x8xbf16> {
  %tiles = linalg.pack %in padding_value(%fill : bf16) inner_dims_pos = [0, 1] inner_tiles = [8, 8]
      into %out : tensor<?x?xbf16> -> tensor<?x?x8x8xbf16>
  return %tiles : tensor<?x?x8x8xbf16>
}
