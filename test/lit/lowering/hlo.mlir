// RUN: %opt %s --allow-unregistered-dialect %{sequence}=relayout_lower_hlo_pads | FileCheck %s --implicit-check-not=hlo.

// CHECK-LABEL: func @interior_and_crop(
// CHECK:         %[[VALUE:.*]] = arith.constant 7 : i32
// CHECK:         %[[BLANK:.*]] = linalg.fill ins(%[[VALUE]] {{.*}} -> tensor<7xi32>
// CHECK:         %[[SPREAD:.*]] = tensor.insert_slice %{{.*}} into %[[BLANK]][0] [3] [3]
// CHECK:         tensor.pad %[[SPREAD]] low[-1] high[1]
func.func @interior_and_crop(%in: tensor<3xi32>) -> tensor<7xi32> {
  %value = "stablehlo.constant"() <{value = dense<7> : tensor<i32>}> : () -> tensor<i32>
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: 1>,
      interior_padding = array<i64: 2>}> : (tensor<3xi32>, tensor<i32>) -> tensor<7xi32>
  return %out : tensor<7xi32>
}

// CHECK-LABEL: func @adds_nothing(
// CHECK-SAME:    %[[IN:[^:]*]]: tensor<3xi32>
// CHECK:         return %[[IN]]
func.func @adds_nothing(%in: tensor<3xi32>, %value: tensor<i32>) -> tensor<3xi32> {
  %out = "mhlo.pad"(%in, %value) {edge_padding_low = dense<0> : tensor<1xi64>, edge_padding_high = dense<0> : tensor<1xi64>,
      interior_padding = dense<0> : tensor<1xi64>} : (tensor<3xi32>, tensor<i32>) -> tensor<3xi32>
  return %out : tensor<3xi32>
}

// CHECK-LABEL: func @unsigned_amounts(
// CHECK:         arith.index_castui
// CHECK:         tensor.pad
func.func @unsigned_amounts(%in: tensor<?xi32>, %value: tensor<i32>, %amounts: tensor<1xui8>) -> tensor<?xi32> {
  %out = "stablehlo.dynamic_pad"(%in, %value, %amounts, %amounts, %amounts)
      : (tensor<?xi32>, tensor<i32>, tensor<1xui8>, tensor<1xui8>, tensor<1xui8>) -> tensor<?xi32>
  return %out : tensor<?xi32>
}

// CHECK-LABEL: func @value_in_resource(
// CHECK:         arith.constant 5 : i32
func.func @value_in_resource(%in: tensor<3xi32>) -> tensor<4xi32> {
  %value = arith.constant dense_resource<five> : tensor<i32>
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 0>,
      interior_padding = array<i64: 0>}> : (tensor<3xi32>, tensor<i32>) -> tensor<4xi32>
  return %out : tensor<4xi32>
}

{-# dialect_resources: { builtin: { five: "0x0400000005000000" } } #-}
