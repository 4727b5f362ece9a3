// RUN: %opt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @crops(
// CHECK:         %[[KEPT:.*]] = tensor.extract_slice %{{.*}}[2] [4] [1]
// CHECK:         tensor.insert_slice %[[KEPT]] into %{{.*}}[0] [4] [1]
func.func @crops(%in: tensor<6xf32>, %fill: f32) -> tensor<7xf32> {
  %out = tensor.pad %in low[-2] high[3] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<7xf32>
  return %out : tensor<7xf32>
}

// CHECK-LABEL: func @keeps_nothing(
// CHECK:         linalg.fill
// CHECK-NEXT:    return
func.func @keeps_nothing(%in: tensor<6xf32>, %fill: f32) -> tensor<2xf32> {
  %out = tensor.pad %in low[-7] high[3] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<2xf32>
  return %out : tensor<2xf32>
}

// CHECK-LABEL: func @may_crop(
// CHECK:         affine.max
// CHECK:         tensor.extract_slice
func.func @may_crop(%in: tensor<6xf32>, %fill: f32, %amount: index) -> tensor<?xf32> {
  %out = tensor.pad %in low[%amount] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<?xf32>
  return %out : tensor<?xf32>
}

// CHECK-LABEL: func @cannot_crop(
// CHECK-NOT:     tensor.extract_slice
// CHECK:         return
func.func @cannot_crop(%in: tensor<6xf32>, %fill: f32, %other: tensor<?xf32>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %amount = tensor.dim %other, %first : tensor<?xf32>
  %out = tensor.pad %in low[%amount] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<?xf32>
  return %out : tensor<?xf32>
}

// CHECK-LABEL: func @computed_once(
// CHECK:         %[[VALUE:.*]] = arith.negf
// CHECK-NEXT:    linalg.fill ins(%[[VALUE]]
func.func @computed_once(%in: tensor<6xf32>, %fill: f32) -> tensor<7xf32> {
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i: index):
    %value = arith.negf %fill : f32
    tensor.yield %value : f32
  } : tensor<6xf32> to tensor<7xf32>
  return %out : tensor<7xf32>
}

// With no border, the region never runs, and the divisor may be zero.
// CHECK-LABEL: func @may_trap(
// CHECK:         scf.if
// CHECK-NEXT:      arith.divsi
func.func @may_trap(%in: tensor<6xindex>, %amount: index) -> tensor<?xindex> {
  %out = tensor.pad %in low[0] high[%amount] {
  ^bb0(%i: index):
    %value = arith.divsi %amount, %amount : index
    tensor.yield %value : index
  } : tensor<6xindex> to tensor<?xindex>
  return %out : tensor<?xindex>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:2 = transform.relayout.pad_as_insert_slice %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %count0 = transform.num_associations %new#0 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{6 : i64}}
    transform.debug.emit_param_as_remark %count0 : !transform.param<i64>
    %count1 = transform.num_associations %new#1 : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{5 : i64}}
    transform.debug.emit_param_as_remark %count1 : !transform.param<i64>
    transform.verify %root : !transform.any_op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @promised(
// CHECK-NOT:     affine.max
// CHECK:         tensor.insert_slice
func.func @promised(%in: tensor<6xf32>, %fill: f32, %amount: index) -> tensor<?xf32> {
  %out = tensor.pad %in low[%amount] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<?xf32>
  return %out : tensor<?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:2 = transform.relayout.pad_as_insert_slice %ops {assume_nonnegative}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @nofold(
// CHECK:         %[[NEW:.*]] = bufferization.alloc_tensor
// CHECK:         %[[COPY:.*]] = linalg.copy {{.*}} outs(%[[NEW]]
// CHECK:         return %[[COPY]]
func.func @nofold(%in: tensor<6xf32>, %fill: f32) -> tensor<6xf32> {
  %out = tensor.pad %in nofold low[0] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<6xf32>
  return %out : tensor<6xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %new:2 = transform.relayout.pad_as_insert_slice %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function { transform.apply_patterns.canonicalization } : !transform.any_op
    transform.yield
  }
}
