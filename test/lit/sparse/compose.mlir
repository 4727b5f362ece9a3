// RUN: %opt %s %{sequence}=by_handle | FileCheck %s --check-prefixes=CHECK,HANDLE
// RUN: %opt %s %{sequence}=by_walk > %t
// RUN: FileCheck %s --check-prefixes=CHECK,WALK < %t

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>

// CHECK-LABEL: func @layer
// CHECK-NOT:     tensor.pad
// CHECK:         sparse_tensor.values %arg0
// HANDLE-NOT:    linalg.matvec
// The walk has already stepped to the op after the pad, so that op stays, dead.
// WALK:          %[[DEAD:.*]] = linalg.matvec
// WALK-NOT:      %[[DEAD]]{{[^0-9]}}
// CHECK:         tensor.pad {{.*}} low[1] high[0]
// HANDLE:        } {still_held}
func.func @layer(%x: tensor<4x6xf32, #csr>, %v: tensor<8xf32>, %y: tensor<6xf32>) -> tensor<7xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } {sparse} : tensor<4x6xf32, #csr> to tensor<6x8xf32, #csr>
  %r = linalg.matvec ins(%p, %v : tensor<6x8xf32, #csr>, tensor<8xf32>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  %q = tensor.pad %r low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to tensor<7xf32>
  return %q : tensor<7xf32>
}

!any = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @relayout_match_sparse_pad(!any {transform.readonly}) -> !any
  transform.named_sequence private @relayout_fold_sparse_pad(!any {transform.consumed})

  transform.named_sequence @by_walk(%root: !any {transform.consumed}) {
    %done = transform.foreach_match in %root @relayout_match_sparse_pad -> @relayout_fold_sparse_pad : (!any) -> !any
    transform.yield
  }

  transform.named_sequence @by_handle(%root: !any {transform.readonly}) {
    %pads = transform.structured.match ops{["tensor.pad"]} in %root : (!any) -> !any
    %sparse, %dense = transform.split_handle %pads : (!any) -> (!any, !any)
    %none = transform.structured.match ops{["linalg.pack"]} in %root : (!any) -> !any
    transform.relayout.pad_fold_into_sparse %none : (!any) -> ()
    transform.relayout.pad_fold_into_sparse %sparse : (!any) -> ()
    transform.annotate %dense "still_held" : !any
    transform.yield
  }
}
