// RUN: split-file %s %t

// With nothing to do, no sequence changes anything.
// DEFINE: %{file} =
// DEFINE: %{all} = %{sequence}=relayout_sparse --transform-interpreter=entry-point=relayout_lower \
// DEFINE:   --transform-interpreter=entry-point=relayout_cpu
// RUN: %opt %t/idle.mlir -o %t/idle.before
// RUN: %opt %t/idle.mlir %{all} | diff %t/idle.before -
// RUN: echo | %opt %{all} --transform-interpreter=entry-point=relayout_to_llvm | FileCheck %s --check-prefix=EMPTY
// EMPTY: module {
// EMPTY-NEXT: }

// Each sequence reaches into nested modules, and a second run changes nothing.
// DEFINE: %{name} =
// DEFINE: %{twice} = %opt %t/%{file}.mlir %{sequence}=%{name} -o %t/once && \
// DEFINE:   %opt %t/%{file}.mlir %{sequence}=%{name} --transform-interpreter=entry-point=%{name} | diff %t/once -
// REDEFINE: %{file} = nested
// REDEFINE: %{name} = relayout_lower
// RUN: %{twice}
// RUN: FileCheck %s --check-prefix=NESTED --implicit-check-not=linalg.pack --implicit-check-not=tensor.pad < %t/once
// RUN: %opt %t/once %{sequence}=relayout_to_llvm | FileCheck %s --check-prefix=NESTED --implicit-check-not=func.func
// REDEFINE: %{name} = relayout_cpu
// RUN: %{twice}
// RUN: FileCheck %s --check-prefix=NESTED --implicit-check-not=tensor --implicit-check-not=relayout. < %t/once
// NESTED: func @relayout_cpu
// NESTED: module @middle
// NESTED: module @inner
// NESTED: func @pad

// Dense and sparse pads together: each sequence takes its own.
// REDEFINE: %{file} = mixed
// REDEFINE: %{name} = relayout_sparse
// RUN: %{twice}
// RUN: FileCheck %s --check-prefix=DENSE-LEFT --implicit-check-not=tensor.pad < %t/once
// DENSE-LEFT: tensor.pad %arg1
// REDEFINE: %{name} = relayout_lower
// RUN: %{twice}
// RUN: FileCheck %s --check-prefix=SPARSE-LEFT --implicit-check-not=tensor.pad < %t/once
// REDEFINE: %{name} = relayout_cpu
// RUN: %{twice}
// RUN: FileCheck %s --check-prefix=SPARSE-LEFT --implicit-check-not=tensor.pad < %t/once
// SPARSE-LEFT: tensor.pad %arg0
// RUN: relayout-run %t/mixed.mlir --seconds=0 --density=0.5 \
// RUN:   --sequence=relayout_sparse,relayout_lower --sequence=relayout_lower,relayout_sparse \
// RUN:   --sequence=relayout_sparse,relayout_cpu --sequence=relayout_cpu,relayout_sparse
// RUN: %opt %t/mixed.mlir %{sequence}=relayout_sparse -o %t/sequence
// RUN: relayout-opt %t/mixed.mlir --relayout-sparse | diff %t/sequence -

//--- idle.mlir
func.func @idle(%buffer: memref<4xf32>, %i: index) -> f32 {
  %unused = arith.addi %i, %i : index
  %x = memref.load %buffer[%i] : memref<4xf32>
  return %x : f32
}

//--- nested.mlir
// A payload function may share its name with a sequence.
func.func @relayout_cpu(%a: tensor<30x5xf32>, %b: tensor<4x5x8xf32>, %fill: f32) -> tensor<4x5x8xf32> {
  %0 = linalg.pack %a padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [8]
      into %b : tensor<30x5xf32> -> tensor<4x5x8xf32>
  return %0 : tensor<4x5x8xf32>
}
module @middle {
  module @inner {
    func.func @pad(%a: tensor<?x9xi8>, %fill: i8) -> tensor<?x11xi8> {
      %0 = tensor.pad %a low[1, 1] high[1, 1] {
      ^bb0(%i: index, %j: index):
        tensor.yield %fill : i8
      } : tensor<?x9xi8> to tensor<?x11xi8>
      return %0 : tensor<?x11xi8>
    }
  }
}

//--- mixed.mlir
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @mixed(%sparse: tensor<4x6xf32, #csr>, %dense: tensor<6x3xf32>, %sum: tensor<6x5xf32>) -> tensor<6x5xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %a = tensor.pad %sparse low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x6xf32, #csr> to tensor<6x8xf32, #csr>
  %b = tensor.pad %dense low[2, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f32
  } : tensor<6x3xf32> to tensor<8x5xf32>
  %c = linalg.matmul ins(%a, %b : tensor<6x8xf32, #csr>, tensor<8x5xf32>) outs(%sum : tensor<6x5xf32>) -> tensor<6x5xf32>
  return %c : tensor<6x5xf32>
}
