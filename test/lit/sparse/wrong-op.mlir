// RUN: not %opt %s --transform-interpreter=entry-point=on_dense 2>&1 | FileCheck %s --check-prefix=DENSE
// RUN: not %opt %s --transform-interpreter=entry-point=on_return 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: not %opt %s --transform-interpreter=entry-point=match_dense 2>&1 | FileCheck %s --check-prefix=MATCH
// RUN: %opt %s --transform-interpreter=entry-point=silenced | FileCheck %s

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

// The first pad could be folded, but the refusal of the second leaves both.
// CHECK-LABEL: func @pads
// CHECK-NEXT:    tensor.pad %arg0
// CHECK:         tensor.pad %arg1
func.func @pads(%x: tensor<4xf32, #sparse>, %y: tensor<4xf32>, %value: f32) -> (tensor<5xf32, #sparse>, tensor<5xf32>) {
  %p = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<4xf32, #sparse> to tensor<5xf32, #sparse>
  // DENSE: :[[@LINE+2]]:8: error: the pad is not of a sparse tensor; use transform.relayout.pad_as_insert_slice
  // MATCH: :[[@LINE+1]]:8: error: not a pad of a sparse tensor
  %q = tensor.pad %y low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<4xf32> to tensor<5xf32>
  // OTHER: :[[@LINE+1]]:3: error: expected a tensor.pad, not func.return
  return %p, %q : tensor<5xf32, #sparse>, tensor<5xf32>
}

!any = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @on_dense(%root: !any {transform.readonly}) {
    %pads = transform.structured.match ops{["tensor.pad"]} in %root : (!any) -> !any
    transform.relayout.pad_fold_into_sparse %pads : (!any) -> ()
    transform.yield
  }

  transform.named_sequence @on_return(%root: !any {transform.readonly}) {
    %return = transform.structured.match ops{["func.return"]} in %root : (!any) -> !any
    transform.relayout.pad_fold_into_sparse %return : (!any) -> ()
    transform.yield
  }

  transform.named_sequence @match_dense(%root: !any {transform.readonly}) {
    %pads = transform.structured.match ops{["tensor.pad"]} in %root : (!any) -> !any
    %sparse, %dense = transform.split_handle %pads : (!any) -> (!any, !any)
    transform.relayout.match.sparse_pad %sparse : !any
    transform.relayout.match.sparse_pad %dense : !any
    transform.yield
  }

  transform.named_sequence @silenced(%root: !any {transform.readonly}) {
    transform.include @on_dense failures(suppress) (%root) : (!any) -> ()
    transform.yield
  }
}
