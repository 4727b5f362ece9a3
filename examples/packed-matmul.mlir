// A matmul on packed operands. Upstream vectorizes the linalg.mmt4d; Relayout
// emits the two packs and the unpack around it.
//
// $ relayout-run examples/packed-matmul.mlir --sequence=schedule

module attributes {transform.with_named_sequence} {
  func.func @matmul(%a: tensor<250x193xf32>, %b: tensor<193x380xf32>) -> tensor<250x380xf32> {
    %zero = arith.constant 0.0 : f32
    %a_tiles = tensor.empty() : tensor<42x193x6x1xf32>
    %a_packed = linalg.pack %a padding_value(%zero : f32)
        inner_dims_pos = [0, 1] inner_tiles = [6, 1]
        into %a_tiles : tensor<250x193xf32> -> tensor<42x193x6x1xf32>
    %b_tiles = tensor.empty() : tensor<24x193x16x1xf32>
    %b_packed = linalg.pack %b padding_value(%zero : f32)
        outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [16, 1]
        into %b_tiles : tensor<193x380xf32> -> tensor<24x193x16x1xf32>

    %c_tiles = tensor.empty() : tensor<42x24x6x16xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%c_tiles : tensor<42x24x6x16xf32>)
        -> tensor<42x24x6x16xf32>
    %c_packed = linalg.mmt4d ins(%a_packed, %b_packed : tensor<42x193x6x1xf32>, tensor<24x193x16x1xf32>)
        outs(%zeros : tensor<42x24x6x16xf32>) -> tensor<42x24x6x16xf32>

    %rows = tensor.empty() : tensor<250x380xf32>
    %c = linalg.unpack %c_packed inner_dims_pos = [0, 1] inner_tiles = [6, 16]
        into %rows : tensor<42x24x6x16xf32> -> tensor<250x380xf32>
    return %c : tensor<250x380xf32>
  }

  transform.named_sequence private @relayout_cpu(!transform.any_op {transform.readonly})

  transform.named_sequence @schedule(%root: !transform.any_op {transform.readonly}) {
    // One 6x16 outer product at a time, accumulated in registers.
    %mmt4d = transform.structured.match ops{["linalg.mmt4d"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loops:3 = transform.structured.tile_using_for %mmt4d tile_sizes [1, 1, 1]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.structured.vectorize %tile : !transform.any_op
    %function = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.reduction_to_contract
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
    } : !transform.any_op
    %reduction = transform.structured.match ops{["scf.for"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.loop.hoist_loop_invariant_subsets %reduction : !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "parallelarith"
      transform.apply_patterns.vector.cast_away_vector_leading_one_dim
    } : !transform.any_op

    transform.include @relayout_cpu failures(propagate) (%root) : (!transform.any_op) -> ()

    // On buffers, a 16x1 tile can be read as one vector.
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.drop_inner_most_unit_dims_from_xfer_ops
    } : !transform.any_op
    transform.yield
  }
}
