// RUN: %opt %s --transform-interpreter | %opt | FileCheck %s --implicit-check-not=linalg.pack \
// RUN:   --implicit-check-not=linalg.unpack --implicit-check-not=tensor.pad --implicit-check-not=relayout.move

// CHECK-LABEL: func @retile(
// CHECK-SAME:    %[[IN:.*]]: tensor<?x16xf32>, %[[OUT:.*]]: tensor<?x24xf32>,
// CHECK-NOT:     tensor.empty
// CHECK:         relayout.move %[[IN]] : {{.*}} into %[[OUT]] : {{.*}} fills(
func.func @retile(%in: tensor<?x16xf32>, %out: tensor<?x24xf32>, %n: index, %fill: f32) -> tensor<?x24xf32> {
  %empty = tensor.empty(%n) : tensor<?xf32>
  %plain = linalg.unpack %in inner_dims_pos = [0] inner_tiles = [16] into %empty : tensor<?x16xf32> -> tensor<?xf32>
  %tiles = linalg.pack %plain padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [24] into %out : tensor<?xf32> -> tensor<?x24xf32>
  return %tiles : tensor<?x24xf32>
}

// Asking for the size of a value in the chain is not a use of it.
// CHECK-LABEL: func @identity(
// CHECK-SAME:    %[[IN:[^:]*]]:
// CHECK:         return %[[IN]]
func.func @identity(%in: tensor<?x5xf32>, %tiles: index, %fill: f32) -> tensor<?x5xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %in, %c0 : tensor<?x5xf32>
  %a = tensor.empty(%tiles) : tensor<?x5x8xf32>
  %packed = linalg.pack %in padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [8] into %a : tensor<?x5xf32> -> tensor<?x5x8xf32>
  %size = tensor.dim %packed, %c0 : tensor<?x5x8xf32>
  vector.print %size : index
  %b = tensor.empty(%rows) : tensor<?x5xf32>
  %plain = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [8] into %b : tensor<?x5x8xf32> -> tensor<?x5xf32>
  return %plain : tensor<?x5xf32>
}

// The first fill goes through the conversion; the second does not.
// CHECK-LABEL: func @fills_around_a_conversion(
// CHECK-SAME:    %[[EARLY:[^:]*]]: f32, %[[LATE:[^:]*]]: bf16)
// CHECK:         %[[NARROW:.*]] = arith.truncf %[[EARLY]]
// CHECK:         relayout.move {{.*}} fills(%[[LATE]], %[[NARROW]] : bf16, bf16) convert {
// CHECK:           arith.truncf
func.func @fills_around_a_conversion(%in: tensor<4xf32>, %early: f32, %late: bf16) -> tensor<8xbf16> {
  %inner = tensor.pad %in low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %early : f32
  } : tensor<4xf32> to tensor<6xf32>
  %narrow = arith.truncf %inner : tensor<6xf32> to tensor<6xbf16>
  %outer = tensor.pad %narrow low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %late : bf16
  } : tensor<6xbf16> to tensor<8xbf16>
  return %outer : tensor<8xbf16>
}

// CHECK-LABEL: func @nofold(
// CHECK:         %[[NEW:.*]] = tensor.empty()
// CHECK:         relayout.move {{.*}} into %[[NEW]]
func.func @nofold(%in: tensor<4xf32>, %fill: f32) -> tensor<4xf32> {
  %out = tensor.pad %in nofold low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %out : tensor<4xf32>
}

// CHECK-LABEL: func @border_mode(
// CHECK:         relayout.move {{.*}} outside = array<i32: -1>
// CHECK:         linalg.generic {{.*}} outs(%{{.*}} : tensor<2x64xf32>)
// CHECK-NOT:     linalg.generic
// CHECK:         return
func.func @border_mode(%in: tensor<64x64xf32>) -> tensor<66x64xf32> {
  %c0 = arith.constant 0 : index
  %out = tensor.pad %in low[2, 0] high[0, 0] {
  ^bb0(%y: index, %x: index):
    %edge = tensor.extract %in[%c0, %x] : tensor<64x64xf32>
    tensor.yield %edge : f32
  } : tensor<64x64xf32> to tensor<66x64xf32>
  return %out : tensor<66x64xf32>
}

// CHECK-LABEL: func @plain_views_stay(
// CHECK:         tensor.extract_slice
// CHECK:         tensor.collapse_shape
func.func @plain_views_stay(%in: tensor<8x8xf32>) -> tensor<32xf32> {
  %rows = tensor.extract_slice %in[2, 0] [4, 8] [1, 1] : tensor<8x8xf32> to tensor<4x8xf32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  return %flat : tensor<32xf32>
}

// CHECK-LABEL: func @collapse_of_a_window(
// CHECK-NOT:     tensor.collapse_shape
// CHECK:         relayout.move
func.func @collapse_of_a_window(%in: tensor<8x8xf32>, %n: index) -> tensor<?xf32> {
  %window = tensor.extract_slice %in[2, 0] [4, %n] [1, 1] : tensor<8x8xf32> to tensor<4x?xf32>
  %flat = tensor.collapse_shape %window [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}

// CHECK: transform.relayout.fuse_chains
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.fuse_chains %root : !transform.any_op
    transform.yield
  }
}
