// RUN: %opt %s --transform-interpreter | FileCheck %s

// CHECK-LABEL: func @converted(
// CHECK-NEXT:    arith.constant 9 : i8
// CHECK-NEXT:    %[[FOLDED:.*]] = arith.constant dense<{{\[}}[1, -2], [3, 9]]> : tensor<2x2xi8>
// CHECK-NEXT:    return %[[FOLDED]]
func.func @converted(%out: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %weights = arith.constant dense<[1.5, -2.5, 3.0]> : tensor<3xf32>
  %nine = arith.constant 9 : i8
  %bytes = arith.fptosi %weights : tensor<3xf32> to tensor<3xi8>
  %tiles = linalg.pack %bytes padding_value(%nine : i8) inner_dims_pos = [0] inner_tiles = [2] into %out : tensor<3xi8> -> tensor<2x2xi8>
  return %tiles : tensor<2x2xi8>
}

// CHECK-LABEL: func @splats(
// CHECK:         arith.constant dense<1.000000e+00> : tensor<1000001xf32>
// CHECK:         tensor.pad
func.func @splats() -> (tensor<1000001xf32>, tensor<1000001xf32>) {
  %ones = arith.constant dense<1.0> : tensor<1000000xf32>
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %same = tensor.pad %ones low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %one : f32
  } : tensor<1000000xf32> to tensor<1000001xf32>
  %too_large = tensor.pad %ones low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %two : f32
  } : tensor<1000000xf32> to tensor<1000001xf32>
  return %same, %too_large : tensor<1000001xf32>, tensor<1000001xf32>
}

// CHECK-LABEL: func @tied(
// CHECK-COUNT-2: dense_resource<weights_relayout> : tensor<3x2xi8>
func.func @tied(%out: tensor<3x2xi8>) -> (tensor<3x2xi8>, tensor<3x2xi8>) {
  %weights = arith.constant dense_resource<weights> : tensor<2x3xi8>
  %a = linalg.transpose ins(%weights : tensor<2x3xi8>) outs(%out : tensor<3x2xi8>) permutation = [1, 0]
  %b = linalg.transpose ins(%weights : tensor<2x3xi8>) outs(%out : tensor<3x2xi8>) permutation = [1, 0]
  return %a, %b : tensor<3x2xi8>, tensor<3x2xi8>
}

// CHECK-LABEL: func @no_data(
// CHECK:         linalg.transpose
func.func @no_data(%out: tensor<3x2xi8>) -> tensor<3x2xi8> {
  %weights = arith.constant dense_resource<__elided__> : tensor<2x3xi8>
  %swapped = linalg.transpose ins(%weights : tensor<2x3xi8>) outs(%out : tensor<3x2xi8>) permutation = [1, 0]
  return %swapped : tensor<3x2xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.fold_constants %root : !transform.any_op
    transform.yield
  }
}

// CHECK-NOT: weights:
// CHECK:     weights_relayout: "0x40000000010402050306"
{-#
  dialect_resources: { builtin: { weights: "0x01000000010203040506" } }
#-}
