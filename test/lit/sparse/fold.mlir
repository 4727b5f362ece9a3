// RUN: %opt %s %{sequence}=relayout_sparse > %t
// RUN: FileCheck %s --implicit-check-not=tensor.pad --implicit-check-not=dealloc_tensor < %t
// A second run finds nothing to do.
// RUN: %opt %t %{sequence}=relayout_sparse | diff %t -

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
#csc = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>
#sites = #sparse_tensor.encoding<{map = (n, w, c) -> (n : dense, w : compressed, c : dense)}>

module attributes {dlti.map = #dlti.map<"max_vector_op_width" = 256>} {

// Each of the two filter vectors is loaded once for six sites.
// CHECK-LABEL: func @convolution
// CHECK:         sparse_tensor.values %arg0
// CHECK-COUNT-2: vector.transfer_read %arg1{{.*}} vector<8xf32>
// CHECK-NOT:     vector.transfer_read
// CHECK-COUNT-12: vector.fma
// CHECK-NOT:     vector.fma
// CHECK-NOT:     linalg.conv
// CHECK:         return
func.func @convolution(%x: tensor<1x50x4xf32, #sites>, %w: tensor<3x4x16xf32>, %y: tensor<1x50x16xf32>) -> tensor<1x50x16xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x50x4xf32, #sites> to tensor<1x52x4xf32, #sites>
  %r = linalg.conv_1d_nwc_wcf ins(%p, %w : tensor<1x52x4xf32, #sites>, tensor<3x4x16xf32>) outs(%y : tensor<1x50x16xf32>) -> tensor<1x50x16xf32>
  return %r : tensor<1x50x16xf32>
}

// Eleven lanes are one whole vector and one of three, with no mask. Nothing is
// built, so the free goes too.
// CHECK-LABEL: func @odd_lanes_through_a_cast
// CHECK:         vector.fma {{.*}} : vector<8xf32>
// CHECK:         vector.fma {{.*}} : vector<3xf32>
// CHECK-NOT:     alloc_tensor
// CHECK:         return
func.func @odd_lanes_through_a_cast(%x: tensor<4x6xf32, #csr>, %w: tensor<8x11xf32>, %y: tensor<4x11xf32>) -> tensor<4x11xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x6xf32, #csr> to tensor<4x8xf32, #csr>
  %q = tensor.cast %p : tensor<4x8xf32, #csr> to tensor<?x?xf32, #csr>
  %r = linalg.matmul ins(%q, %w : tensor<?x?xf32, #csr>, tensor<8x11xf32>) outs(%y : tensor<4x11xf32>) -> tensor<4x11xf32>
  bufferization.dealloc_tensor %q : tensor<?x?xf32, #csr>
  return %r : tensor<4x11xf32>
}

// Entries that stay in order are inserted as they come, and the caller owns them.
// CHECK-LABEL: func @returned
// CHECK-NOT:     memref.alloc
// CHECK:         tensor.insert
// CHECK:         sparse_tensor.load {{.*}} hasInserts
// CHECK:         %[[BUILT:.*]] = sparse_tensor.reinterpret_map
// CHECK-NEXT:    return %[[BUILT]]
func.func @returned(%x: tensor<4x6xf32, #csc>) -> tensor<6x8xf32, #csc> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x6xf32, #csc> to tensor<6x8xf32, #csc>
  return %p : tensor<6x8xf32, #csc>
}

// CHECK-LABEL: func @only_read
// CHECK:         %[[BUILT:.*]] = sparse_tensor.load
// CHECK:         sparse_tensor.number_of_entries %[[BUILT]]
// CHECK-NEXT:    bufferization.dealloc_tensor %[[BUILT]]
func.func @only_read(%x: tensor<4x6xf32, #csr>, %value: f32) -> index {
  %p = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : f32
  } : tensor<4x6xf32, #csr> to tensor<6x8xf32, #csr>
  %n = sparse_tensor.number_of_entries %p : tensor<6x8xf32, #csr>
  return %n : index
}

// The region's memory changes before the consumer runs.
// CHECK-LABEL: func @region_reads_memory
// CHECK:         memref.load %arg1
// CHECK:         %[[BUILT:.*]] = sparse_tensor.load
// CHECK:         memref.store %arg2, %arg1
// CHECK-NOT:     memref.load %arg1
// CHECK:         bufferization.dealloc_tensor %[[BUILT]]
func.func @region_reads_memory(%x: tensor<4x6xf32, #csr>, %cell: memref<f32>, %later: f32) -> tensor<6x8xf32> {
  %p = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    %value = memref.load %cell[] : memref<f32>
    tensor.yield %value : f32
  } : tensor<4x6xf32, #csr> to tensor<6x8xf32, #csr>
  memref.store %later, %cell[] : memref<f32>
  %d = sparse_tensor.convert %p : tensor<6x8xf32, #csr> to tensor<6x8xf32>
  return %d : tensor<6x8xf32>
}

// A dense pad stays, even one that folding would get wrong.
// CHECK-LABEL: func @dense
// CHECK:         tensor.pad %arg0 low[-1] high[1]
func.func @dense(%x: tensor<4xf32>, %value: f32) -> tensor<4xf32> {
  %p = tensor.pad %x low[-1] high[1] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %p : tensor<4xf32>
}

// A nested module has a target of its own.
// CHECK-LABEL: module @nested
// CHECK:         vector.fma {{.*}} : vector<16xf32>
module @nested attributes {dlti.map = #dlti.map<"max_vector_op_width" = 512>} {
  func.func @product(%x: tensor<4x6xf32, #csr>, %w: tensor<8x16xf32>, %y: tensor<4x16xf32>) -> tensor<4x16xf32> {
    %zero = arith.constant 0.0 : f32
    %p = tensor.pad %x low[0, 1] high[0, 1] {
    ^bb0(%i: index, %j: index):
      tensor.yield %zero : f32
    } : tensor<4x6xf32, #csr> to tensor<4x8xf32, #csr>
    %r = linalg.matmul ins(%p, %w : tensor<4x8xf32, #csr>, tensor<8x16xf32>) outs(%y : tensor<4x16xf32>) -> tensor<4x16xf32>
    return %r : tensor<4x16xf32>
  }
}
}
