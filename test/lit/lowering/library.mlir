// RUN: %opt %s %{sequence}=relayout_lower -o %t.once
// RUN: FileCheck %s --input-file=%t.once
// RUN: %opt %s %library --transform-interpreter | FileCheck %s
// RUN: %opt %s %{sequence}=relayout_lower --transform-interpreter=entry-point=relayout_lower | diff - %t.once

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

// CHECK-LABEL: func @sparse(
// CHECK-NEXT:    tensor.pad
func.func @sparse(%in: tensor<6xf32, #sparse>, %fill: f32) -> tensor<7xf32, #sparse> {
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32, #sparse> to tensor<7xf32, #sparse>
  return %out : tensor<7xf32, #sparse>
}

// CHECK-LABEL: func @dense(
// CHECK-NOT:     {{linalg.pack|linalg.unpack|tensor.pad}}
// CHECK:         return
module @nested {
func.func @dense(%in: tensor<6xf32>, %fill: f32, %packed: tensor<2x4xf32>, %dest: tensor<7xf32>) -> tensor<7xf32> {
  %padded = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<7xf32>
  %tiles = linalg.pack %padded padding_value(%fill : f32) inner_dims_pos = [0] inner_tiles = [4]
      into %packed : tensor<7xf32> -> tensor<2x4xf32>
  %out = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<2x4xf32> -> tensor<7xf32>
  return %out : tensor<7xf32>
}
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence private @relayout_match_pack(!transform.any_op {transform.readonly}) -> !transform.any_op
  transform.named_sequence private @relayout_lower_pack(!transform.any_op {transform.consumed})
  transform.named_sequence private @relayout_match_unpack(!transform.any_op {transform.readonly}) -> !transform.any_op
  transform.named_sequence private @relayout_lower_unpack(!transform.any_op {transform.consumed})
  transform.named_sequence private @relayout_match_pad(!transform.any_op {transform.readonly}) -> !transform.any_op
  transform.named_sequence private @relayout_lower_pad(!transform.any_op {transform.consumed})

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    %lowered = transform.foreach_match in %root
        @relayout_match_pack -> @relayout_lower_pack,
        @relayout_match_unpack -> @relayout_lower_unpack,
        @relayout_match_pad -> @relayout_lower_pad : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
