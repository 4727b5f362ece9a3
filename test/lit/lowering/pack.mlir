// RUN: %opt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @ragged(
// CHECK:         tensor.pad %{{.*}} low[0, 0] high[3, 0]
// CHECK:         tensor.expand_shape {{.*}} into tensor<2x4x3xf32>
// CHECK:         linalg.transpose {{.*}} permutation = [2, 0, 1]
func.func @ragged(%in: tensor<5x3xf32>, %dest: tensor<3x2x4xf32>, %fill: f32) -> tensor<3x2x4xf32> {
  %out = linalg.pack %in padding_value(%fill : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4]
      into %dest : tensor<5x3xf32> -> tensor<3x2x4xf32>
  return %out : tensor<3x2x4xf32>
}

// CHECK-LABEL: func @one_tile(
// CHECK:         tensor.pad
// CHECK:         tensor.insert_slice
// CHECK-NEXT:    return
func.func @one_tile(%in: tensor<5xf32>, %dest: tensor<1x8xf32>, %fill: f32) -> tensor<1x8xf32> {
  %out = linalg.pack %in padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [8]
      into %dest : tensor<5xf32> -> tensor<1x8xf32>
  return %out : tensor<1x8xf32>
}

// CHECK-LABEL: func @scalable(
// CHECK:         tensor.pad
// CHECK:         linalg.generic
// CHECK:           tensor.extract
func.func @scalable(%in: tensor<?xf32>, %dest: tensor<?x?xf32>, %fill: f32) -> tensor<?x?xf32> {
  %tile = vector.vscale
  %out = linalg.pack %in padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [%tile]
      into %dest : tensor<?xf32> -> tensor<?x?xf32>
  return %out : tensor<?x?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:3 = transform.relayout.lower_pack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %count0 = transform.num_associations %new#0 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{3 : i64}}
    transform.debug.emit_param_as_remark %count0 : !transform.param<i64>
    %count1 = transform.num_associations %new#1 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{1 : i64}}
    transform.debug.emit_param_as_remark %count1 : !transform.param<i64>
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @no_shortcut(
// CHECK:         linalg.transpose
func.func @no_shortcut(%in: tensor<8xf32>, %dest: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %out = linalg.pack %in inner_dims_pos = [0] inner_tiles = [8] into %dest : tensor<8xf32> -> tensor<1x8xf32>
  return %out : tensor<1x8xf32>
}

// CHECK-LABEL: func @rank_zero(
// CHECK-NOT:     linalg.transpose
// CHECK:         tensor.insert_slice
func.func @rank_zero(%in: tensor<f32>, %dest: tensor<f32>) -> tensor<f32> {
  %out = linalg.pack %in inner_dims_pos = [] inner_tiles = [] into %dest : tensor<f32> -> tensor<f32>
  return %out : tensor<f32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:3 = transform.relayout.lower_pack %ops {lowerPadLikeWithInsertSlice = false}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @only_trims(
// CHECK-NEXT:    tensor.extract_slice %{{.*}}[0, 0] [1, 5] [1, 1]
// CHECK-NEXT:    return
func.func @only_trims(%in: tensor<1x8xf32>, %dest: tensor<5xf32>) -> tensor<5xf32> {
  %out = linalg.unpack %in inner_dims_pos = [0] inner_tiles = [8] into %dest : tensor<1x8xf32> -> tensor<5xf32>
  return %out : tensor<5xf32>
}

// A slice cannot put a unit dimension after the tile.
// CHECK-LABEL: func @trailing_unit_dim(
// CHECK:         linalg.transpose
// CHECK:         tensor.collapse_shape
// CHECK:         tensor.extract_slice
// CHECK:         linalg.copy
func.func @trailing_unit_dim(%in: tensor<1x1x4xf32>, %dest: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %out = linalg.unpack %in inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<1x1x4xf32> -> tensor<3x1xf32>
  return %out : tensor<3x1xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:4 = transform.relayout.lower_unpack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %count0 = transform.num_associations %new#0 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{1 : i64}}
    transform.debug.emit_param_as_remark %count0 : !transform.param<i64>
    %count3 = transform.num_associations %new#3 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{2 : i64}}
    transform.debug.emit_param_as_remark %count3 : !transform.param<i64>
    transform.yield
  }
}

// -----

// An empty handle gives empty handles.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:3 = transform.relayout.lower_pack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %count0 = transform.num_associations %new#0 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %count0 : !transform.param<i64>
    transform.yield
  }
}
