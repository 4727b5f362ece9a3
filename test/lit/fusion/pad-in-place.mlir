// RUN: %opt %s --transform-interpreter | FileCheck %s

// CHECK-LABEL: func @accumulates(
// CHECK:         %[[PADDED:.*]] = tensor.empty() : tensor<6x4xf32>
// CHECK:         %[[INTERIOR:.*]] = tensor.extract_slice %[[PADDED]][1, 0] [4, 4] [1, 1]
// CHECK:         %[[ZEROED:.*]] = linalg.fill {{.*}} outs(%[[INTERIOR]]
// CHECK:         %[[PRODUCT:.*]] = linalg.matmul {{.*}} outs(%[[ZEROED]]
// CHECK:         tensor.insert_slice %[[PRODUCT]] into %[[PADDED]]
// CHECK-COUNT-2: linalg.fill {{.*}} -> tensor<1x4xf32>
// CHECK-NOT:     linalg.fill
// CHECK:         return
func.func @accumulates(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %zero: f32, %fill: f32) -> tensor<6x4xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %product = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %out = tensor.pad %product low[1, 0] high[1, 0] {
  ^bb0(%y: index, %x: index):
    tensor.yield %fill : f32
  } : tensor<4x4xf32> to tensor<6x4xf32>
  return %out : tensor<6x4xf32>
}

// CHECK-LABEL: func @may_crop(
// CHECK:         tensor.pad
func.func @may_crop(%a: tensor<4xf32>, %b: tensor<4xf32>, %low: index, %fill: f32) -> tensor<?xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %sum = linalg.add ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %out = tensor.pad %sum low[%low] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<?xf32>
  return %out : tensor<?xf32>
}

// CHECK-LABEL: func @starts_at_the_end(
// CHECK:         tensor.pad
func.func @starts_at_the_end(%a: tensor<0xf32>, %fill: f32) -> tensor<3xf32> {
  %sum = linalg.add ins(%a, %a : tensor<0xf32>, tensor<0xf32>) outs(%a : tensor<0xf32>) -> tensor<0xf32>
  %out = tensor.pad %sum low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<0xf32> to tensor<3xf32>
  return %out : tensor<3xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.pad_in_place %root : !transform.any_op
    transform.yield
  }
}
