// RUN: %opt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s

// A refusal that is silenced leaves the payload as it was.
// CHECK-LABEL: func @fine(
// CHECK-NEXT:    linalg.transpose
func.func @fine(%in: tensor<2x3xf32>, %out: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %swapped = linalg.transpose ins(%in : tensor<2x3xf32>) outs(%out : tensor<3x2xf32>) permutation = [1, 0]
  return %swapped : tensor<3x2xf32>
}

func.func @overflows(%in: tensor<4294967296x4294967296xf32>) -> tensor<4294967296x4294967296xf32> {
  %same = linalg.copy ins(%in : tensor<4294967296x4294967296xf32>) outs(%in : tensor<4294967296x4294967296xf32>) -> tensor<4294967296x4294967296xf32>
  return %same : tensor<4294967296x4294967296xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(suppress) {
    ^bb0(%inner: !transform.any_op):
      transform.relayout.fuse_chains %inner : !transform.any_op
    }
    transform.yield
  }
}

// -----

func.func @overflows(%in: tensor<4294967296x4294967296xf32>) -> tensor<4294967296x4294967296xf32> {
  // expected-error @below {{the size of a tensor in bytes overflows 64 bits}}
  %same = linalg.copy ins(%in : tensor<4294967296x4294967296xf32>) outs(%in : tensor<4294967296x4294967296xf32>) -> tensor<4294967296x4294967296xf32>
  return %same : tensor<4294967296x4294967296xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by transform.relayout.fuse_chains}}
    transform.relayout.fuse_chains %root : !transform.any_op
    transform.yield
  }
}

// -----

func.func @truncated(%out: tensor<3x2xi8>) -> tensor<3x2xi8> {
  // expected-error @below {{resource 'short' holds 4 bytes, but its type needs 6}}
  %weights = arith.constant dense_resource<short> : tensor<2x3xi8>
  %swapped = linalg.transpose ins(%weights : tensor<2x3xi8>) outs(%out : tensor<3x2xi8>) permutation = [1, 0]
  return %swapped : tensor<3x2xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by transform.relayout.fold_constants}}
    transform.relayout.fold_constants %root : !transform.any_op
    transform.yield
  }
}

{-#
  dialect_resources: { builtin: { short: "0x0100000001020304" } }
#-}
