// RUN: relayout-opt %s --relayout-cpu=print-plan -o /dev/null 2>&1 | FileCheck %s

// CHECK: not fused with its producer: its result has other users
func.func @shared(%in: tensor<4x8xf32>, %a: tensor<8x4xf32>, %b: tensor<4x4x2xf32>) -> (tensor<8x4xf32>, tensor<4x4x2xf32>) {
  %swapped = linalg.transpose ins(%in : tensor<4x8xf32>) outs(%a : tensor<8x4xf32>) permutation = [1, 0]
  %tiles = linalg.pack %swapped inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<8x4xf32> -> tensor<4x4x2xf32>
  return %swapped, %tiles : tensor<8x4xf32>, tensor<4x4x2xf32>
}

// CHECK: not fused with its producer: a buffer that it may read is written in between
func.func @overwritten(%in: memref<4x8xf32>, %b: tensor<4x4x2xf32>, %i: index, %x: f32) -> tensor<4x4x2xf32> {
  %rows = bufferization.to_tensor %in restrict : memref<4x8xf32> to tensor<4x8xf32>
  %a = tensor.empty() : tensor<8x4xf32>
  %swapped = linalg.transpose ins(%rows : tensor<4x8xf32>) outs(%a : tensor<8x4xf32>) permutation = [1, 0]
  memref.store %x, %in[%i, %i] : memref<4x8xf32>
  %tiles = linalg.pack %swapped inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<8x4xf32> -> tensor<4x4x2xf32>
  return %tiles : tensor<4x4x2xf32>
}

// CHECK: not fused with its producer: one pass could not move whole vectors
func.func @coprime(%in: tensor<401x307xf32>, %out: tensor<307x401xf32>) -> tensor<307x401xf32> {
  %a = tensor.empty() : tensor<307x401xf32>
  %swapped = linalg.transpose ins(%in : tensor<401x307xf32>) outs(%a : tensor<307x401xf32>) permutation = [1, 0]
  %flat = tensor.collapse_shape %swapped [[0, 1]] : tensor<307x401xf32> into tensor<123107xf32>
  %recut = tensor.expand_shape %flat [[0, 1]] output_shape [401, 307] : tensor<123107xf32> into tensor<401x307xf32>
  %again = linalg.transpose ins(%recut : tensor<401x307xf32>) outs(%out : tensor<307x401xf32>) permutation = [1, 0]
  return %again : tensor<307x401xf32>
}
