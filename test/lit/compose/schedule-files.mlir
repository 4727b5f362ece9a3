// RUN: split-file %s %t

// The declarations, pasted into a schedule, match the preloaded library.
// RUN: sed '/^}/d' %build/share/relayout/declarations.mlir > %t/pasted
// RUN: cat %t/payload.mlir %t/pasted %t/schedule.mlir | %opt %library --transform-interpreter | FileCheck %s

// The self-contained script needs no preloading.
// RUN: cat %t/payload.mlir %build/share/relayout/self-contained.mlir \
// RUN:   | %opt --transform-interpreter=entry-point=relayout_lower | FileCheck %s
// RUN: sed '/^}/d' %build/share/relayout/self-contained.mlir > %t/pasted
// RUN: cat %t/payload.mlir %t/pasted %t/schedule.mlir | %opt --transform-interpreter | FileCheck %s

// CHECK-LABEL: func.func @pack
// CHECK-NOT: linalg.pack
// CHECK: linalg.transpose
// CHECK-NEXT: return

//--- payload.mlir
func.func @pack(%a: tensor<8x3xf32>, %b: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<8x3xf32> -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

//--- schedule.mlir
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    %updated = transform.foreach_match in %root @relayout_match_pack -> @relayout_lower_pack
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
