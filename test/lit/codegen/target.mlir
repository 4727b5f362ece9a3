// RUN: %opt %s --transform-interpreter --verify-diagnostics | FileCheck %s

// The param wins over the DLTI, which gives the rest.
// CHECK:     scf.forall
// CHECK-NOT: vector<16xf32>
// CHECK:     vector.store {{.*}} vector<4xf32>
module attributes {dlti.map = #dlti.map<"max_vector_op_width" = 512, "L2_cache_size_in_bytes" = 1024>} {
  func.func @transpose(%in: memref<32x32xf32>, %out: memref<32x32xf32>) {
    // expected-remark-re @below {{[32 x 32] from [i1, i0]: loops {{.*}}, shuffled tile 16x16, 2 parts for threads}}
    linalg.transpose ins(%in : memref<32x32xf32>) outs(%out : memref<32x32xf32>) permutation = [1, 0]
    return
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %bits = transform.param.constant 128 : i64 -> !transform.param<i64>
    transform.relayout.expand_moves %root vector_bits(%bits : !transform.param<i64>) {print_plan} : !transform.any_op
    transform.yield
  }
}
