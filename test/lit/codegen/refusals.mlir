// RUN: %opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @on_tensors(%in: tensor<2x3xf32>, %out: tensor<3x2xf32>) -> tensor<3x2xf32> {
  // expected-error @below {{the move is still on tensors; bufferize it first}}
  %swapped = linalg.transpose ins(%in : tensor<2x3xf32>) outs(%out : tensor<3x2xf32>) permutation = [1, 0]
  return %swapped : tensor<3x2xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.fuse_chains %root : !transform.any_op
    // expected-note @below {{refused by}}
    transform.relayout.expand_moves %root : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-error @below {{the vector width must be a power of two from 64 to 2048 bits, not 100}}
    transform.relayout.expand_moves %root {vector_bits = 100} : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %bits = transform.param.constant 128 : i64 -> !transform.param<i64>
    // expected-error @below {{has both an attribute and a param for vector_bits}}
    transform.relayout.expand_moves %root vector_bits(%bits : !transform.param<i64>) {vector_bits = 128} : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %text = transform.param.constant "wide" -> !transform.any_param
    // expected-error @below {{the param for vector_bits must hold one integer}}
    transform.relayout.expand_moves %root vector_bits(%text : !transform.any_param) : !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%in: memref<2x3xf32>, %out: memref<3x2xf32>) {
  // expected-error @below {{a cache size must be positive, not -1}}
  linalg.transpose ins(%in : memref<2x3xf32>) outs(%out : memref<3x2xf32>) permutation = [1, 0]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %size = transform.param.constant -1 : i64 -> !transform.param<i64>
    // expected-note @below {{refused by}}
    transform.relayout.expand_moves %root l2_bytes(%size : !transform.param<i64>) : !transform.any_op
    transform.yield
  }
}

// -----

#row = affine_map<(i) -> (i)>
#four = affine_map<() -> (4)>
func.func @missing_fill(%in: memref<4xf32>, %out: memref<4xf32>) {
  // expected-error @below {{has no fill number 0}}
  relayout.move %in : memref<4xf32> into %out : memref<4xf32>
      {source_shape = #four, shape = #four, indices = #row, guards = #row, limits = #four, outside = array<i32: 0>}
  return
}

// -----

#row = affine_map<(i) -> (i)>
#four = affine_map<() -> (4)>
func.func @missing_guard(%in: memref<4xf32>, %out: memref<4xf32>) {
  // expected-error @below {{needs `guards` to have 1 dimensions, 0 symbols and 2 results}}
  relayout.move %in : memref<4xf32> into %out : memref<4xf32>
      {source_shape = #four, shape = #four, indices = #row, guards = #row, limits = #four, outside = array<i32: -1, -1>}
  return
}

// -----

#row = affine_map<(i) -> (i)>
#four = affine_map<() -> (4)>
func.func @missing_conversion(%in: memref<4xf32>, %out: memref<4xi8>) {
  // expected-error @below {{needs a conversion to change the element type}}
  relayout.move %in : memref<4xf32> into %out : memref<4xi8>
      {source_shape = #four, shape = #four, indices = #row, guards = #row, limits = #four, outside = array<i32: -1>}
  return
}
