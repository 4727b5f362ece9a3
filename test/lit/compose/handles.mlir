// Handles to the function and to a matmul between layout ops are made before a
// sequence runs, and used after it.
// RUN: %opt %s %{sequence}=after_lower | FileCheck %s
// RUN: %opt %s %{sequence}=after_prepare | FileCheck %s
// RUN: %opt %s %{sequence}=after_sparse | FileCheck %s
// CHECK: func.func @layer{{.*}}still_here
// CHECK: linalg.matmul {still_here}

// Bufferization replaces the matmul, whose handle becomes empty.
// RUN: %opt %s %{sequence}=after_cpu | FileCheck %s --check-prefix=CPU
// CPU: func.func @layer{{.*}}still_here
// CPU: linalg.matmul ins

module attributes {transform.with_named_sequence} {
  func.func @layer(%tiles: tensor<2x8x4xf32>, %w: tensor<8x8xf32>, %sum: tensor<7x8xf32>, %fill: f32) -> tensor<9x10xf32> {
    %empty = tensor.empty() : tensor<7x8xf32>
    %x = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4] into %empty : tensor<2x8x4xf32> -> tensor<7x8xf32>
    %y = linalg.matmul ins(%x, %w : tensor<7x8xf32>, tensor<8x8xf32>) outs(%sum : tensor<7x8xf32>) -> tensor<7x8xf32>
    %padded = tensor.pad %y low[1, 1] high[1, 1] {
    ^bb0(%i: index, %j: index):
      tensor.yield %fill : f32
    } : tensor<7x8xf32> to tensor<9x10xf32>
    return %padded : tensor<9x10xf32>
  }

  transform.named_sequence private @relayout_lower(!transform.any_op {transform.readonly})
  transform.named_sequence @after_lower(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func", "linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @relayout_lower failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.annotate %ops "still_here" : !transform.any_op
    transform.yield
  }

  transform.named_sequence private @relayout_cpu_prepare(!transform.any_op {transform.readonly})
  transform.named_sequence @after_prepare(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func", "linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @relayout_cpu_prepare failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.annotate %ops "still_here" : !transform.any_op
    transform.yield
  }

  transform.named_sequence private @relayout_sparse(!transform.any_op {transform.readonly})
  transform.named_sequence @after_sparse(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func", "linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @relayout_sparse failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.annotate %ops "still_here" : !transform.any_op
    transform.yield
  }

  transform.named_sequence private @relayout_cpu(!transform.any_op {transform.readonly})
  transform.named_sequence @after_cpu(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func", "linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @relayout_cpu failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.annotate %ops "still_here" : !transform.any_op
    transform.yield
  }
}
