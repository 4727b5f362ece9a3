// RUN: relayout-opt %s --relayout-cpu='vector-bits=256 l1-bytes=32768 l2-bytes=524288 llc-bytes=33554432' | \
// RUN:   FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy \
// RUN:   --implicit-check-not=linalg. --implicit-check-not=relayout.

// A static edge needs no test, no mask and no scalar code; small work, no threads.
// CHECK-LABEL: func @padded_bytes(
// CHECK-NOT:     {{scf.if|scf.forall|masked|memref.store}}
// CHECK:         vector.shuffle {{.*}} : vector<32xi8>, vector<32xi8>
// CHECK-NOT:     {{scf.if|scf.forall|masked|memref.store}}
// CHECK:         return
func.func @padded_bytes(%in: tensor<101x203xi8>, %out: tensor<13x26x16x4xi8>, %fill: i8) -> tensor<13x26x16x4xi8> {
  %tiles = linalg.pack %in padding_value(%fill : i8) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [16, 4]
      into %out : tensor<101x203xi8> -> tensor<13x26x16x4xi8>
  return %tiles : tensor<13x26x16x4xi8>
}

// CHECK-LABEL: func @dynamic(
// CHECK-DAG:     scf.forall
// CHECK-DAG:     vector.shuffle {{.*}} : vector<8xf32>, vector<8xf32>
// CHECK-DAG:     vector.maskedload
// CHECK-DAG:     nontemporal = true
// CHECK-DAG:     llvm.fence
func.func @dynamic(%in: tensor<?x?xf32>, %out: tensor<?x?x2x8xf32>, %fill: f32) -> tensor<?x?x2x8xf32> {
  %tiles = linalg.pack %in padding_value(%fill : f32) inner_dims_pos = [1, 0] inner_tiles = [2, 8]
      into %out : tensor<?x?xf32> -> tensor<?x?x2x8xf32>
  return %tiles : tensor<?x?x2x8xf32>
}

// CHECK-LABEL: func @huge(
// CHECK:         memref.extract_aligned_pointer_as_index
// CHECK:         scf.if
// CHECK:           scf.forall
// CHECK:             nontemporal = true
// CHECK:             memref.prefetch
// CHECK:             llvm.fence
// CHECK:         } else {
// CHECK-NOT:       nontemporal
// CHECK:         return
func.func @huge(%in: tensor<4096x4096xf32>, %out: tensor<256x4096x16xf32>) -> tensor<256x4096x16xf32> {
  %tiles = linalg.pack %in inner_dims_pos = [0] inner_tiles = [16] into %out : tensor<4096x4096xf32> -> tensor<256x4096x16xf32>
  return %tiles : tensor<256x4096x16xf32>
}

// A buffer gives each i4 a byte, which a vector load would not.
// CHECK-LABEL: func @nibbles(
// CHECK-NOT:     vector.
// CHECK:         memref.load
// CHECK-NOT:     vector.
// CHECK:         return
func.func @nibbles(%in: tensor<32x32xi4>, %out: tensor<32x32xi4>) -> tensor<32x32xi4> {
  %swapped = linalg.transpose ins(%in : tensor<32x32xi4>) outs(%out : tensor<32x32xi4>) permutation = [1, 0]
  return %swapped : tensor<32x32xi4>
}

// CHECK-LABEL: func @strided_copy(
// CHECK:         vector.store {{.*}} vector<8xf32>
func.func @strided_copy(%in: memref<8x16xf32, strided<[100, 1], offset: ?>>, %out: memref<8x16xf32>) {
  memref.copy %in, %out : memref<8x16xf32, strided<[100, 1], offset: ?>> to memref<8x16xf32>
  return
}
