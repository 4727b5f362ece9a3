// RUN: %opt %s --allow-unregistered-dialect --transform-interpreter -o %t.once
// RUN: FileCheck %s --input-file=%t.once --implicit-check-not=memref.dealloc --implicit-check-not=memref.copy
// RUN: %opt %t.once --allow-unregistered-dialect --transform-interpreter | diff - %t.once

module attributes {transform.with_named_sequence} {

// CHECK-LABEL: func @returns_destination(
// CHECK-SAME:    %{{.*}}: memref<4xf32>, %[[DEST:.*]]: memref<4xf32>) -> memref<4xf32>
// CHECK:         return %[[DEST]]
func.func @returns_destination(%in: tensor<4xf32>, %dest: tensor<4xf32>) -> tensor<4xf32> {
  %out = linalg.exp ins(%in : tensor<4xf32>) outs(%dest : tensor<4xf32>) -> tensor<4xf32>
  return %out : tensor<4xf32>
}

// CHECK-LABEL: func @returns_new(
// CHECK:         %[[NEW:.*]] = memref.alloc
// CHECK:         return %[[NEW]]
func.func @returns_new(%in: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %out = func.call @returns_destination(%in, %empty) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %out : tensor<4xf32>
}

// CHECK-LABEL: func @frees_call_result(
// CHECK-NEXT:    %[[NEW:.*]] = call @returns_new
// CHECK-NEXT:    call @returns_destination
// CHECK-NEXT:    memref.dealloc %[[NEW]]
// CHECK-NEXT:    llvm.fence
func.func @frees_call_result(%in: tensor<4xf32>, %dest: tensor<4xf32>) -> tensor<4xf32> {
  %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
  %out = func.call @returns_destination(%new, %dest) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  llvm.fence seq_cst
  return %out : tensor<4xf32>
}

// CHECK-LABEL: func @writes_into_caller(
// CHECK-NEXT:    linalg.exp
// CHECK-NEXT:    return
func.func @writes_into_caller(%from: memref<4xf32>, %to: memref<4xf32>) {
  %in = bufferization.to_tensor %from restrict : memref<4xf32> to tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %out = linalg.exp ins(%in : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %out in restrict writable %to : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @own_buffers(
// CHECK:         %[[FREED:.*]] = memref.alloc() : memref<4xf32>
// CHECK:         %[[KEPT:.*]] = memref.alloc() : memref<4xf32>
// CHECK:         %[[OURS:.*]] = call @returns_new
// CHECK:         memref.dealloc %[[FREED]]
// CHECK:         "other.use"
// CHECK-NEXT:    memref.dealloc %[[OURS]]
// CHECK-NEXT:    return %[[KEPT]]
func.func @own_buffers() -> memref<4xf32> {
  %freed = memref.alloc() : memref<4xf32>
  %kept = memref.alloc() : memref<4xf32>
  "other.fill"(%freed, %kept) : (memref<4xf32>, memref<4xf32>) -> ()
  %in = bufferization.to_tensor %freed restrict : memref<4xf32> to tensor<4xf32>
  %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
  memref.dealloc %freed : memref<4xf32>
  %view = "other.view"(%new) : (tensor<4xf32>) -> tensor<4xf32>
  "other.use"(%view) : (tensor<4xf32>) -> ()
  return %kept : memref<4xf32>
}

// CHECK-LABEL: func @captured(
// CHECK:         async.await
// CHECK-NEXT:    memref.dealloc
func.func @captured(%in: tensor<4xf32>) {
  %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
  %buffer = bufferization.to_buffer %new read_only : tensor<4xf32> to memref<4xf32>
  %token = async.execute {
    "other.use"(%buffer) : (memref<4xf32>) -> ()
    async.yield
  }
  async.await %token : !async.token
  return
}

// CHECK-LABEL: func @calls_external(
// CHECK:         %[[NEW:.*]] = call @returns_new
// CHECK:         call @external
// CHECK:         "other.use"
// CHECK-NEXT:    memref.dealloc %[[NEW]]
func.func private @external(tensor<*xf32> {bufferization.access = "read"}) -> tensor<4xf32>
func.func @calls_external(%in: tensor<4xf32>) {
  %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
  %unranked = tensor.cast %new : tensor<4xf32> to tensor<*xf32>
  %maybe_same = func.call @external(%unranked) : (tensor<*xf32>) -> tensor<4xf32>
  "other.use"(%maybe_same) : (tensor<4xf32>) -> ()
  return
}

// CHECK-LABEL: func @freed_by_hand(
// CHECK:         memref.dealloc
func.func @freed_by_hand(%in: tensor<4xf32>) {
  %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
  bufferization.dealloc_tensor %new : tensor<4xf32>
  return
}

// CHECK-LABEL: func @sometimes_new(
// CHECK:         memref.copy
func.func @sometimes_new(%in: tensor<4xf32>, %which: i1) -> tensor<4xf32> {
  %out = scf.if %which -> tensor<4xf32> {
    %new = func.call @returns_new(%in) : (tensor<4xf32>) -> tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  } else {
    scf.yield %in : tensor<4xf32>
  }
  return %out : tensor<4xf32>
}

// CHECK-LABEL: module @nested
// CHECK:         func @inner(%{{.*}}: memref<4xf32>) -> memref<4xf32>
module @nested {
  func.func @inner(%in: tensor<4xf32>) -> tensor<4xf32> {
    return %in : tensor<4xf32>
  }
}

// CHECK-LABEL: module @sparse
// CHECK:         func @inner(%{{.*}}: tensor<4xf32>,
module @sparse {
  func.func @inner(%in: tensor<4xf32>,
                   %other: tensor<4xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>) {
    return
  }
}

// CHECK-LABEL: transform.named_sequence @__transform_main
// CHECK:         transform.structured.match
transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %all = transform.structured.match ops{["func.func", "linalg.exp", "llvm.fence"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.relayout.bufferize %root : !transform.any_op
  transform.verify %all : !transform.any_op
  transform.yield
}
}
