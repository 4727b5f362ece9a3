// Relayout inside a schedule of your own. Upstream packs the matmul and tiles
// the unpack over threads. A handle made before Relayout runs is used after it,
// and a param chooses the vector width.
//
// $ relayout-run examples/own-schedule.mlir --sequence=schedule --openmp

module attributes {transform.with_named_sequence} {
  func.func @layer(%x: tensor<100x70xf32>, %w: tensor<70x90xf32>, %bias: tensor<100x90xf32>) -> tensor<100x90xf32> {
    %y = linalg.matmul ins(%x, %w : tensor<100x70xf32>, tensor<70x90xf32>)
        outs(%bias : tensor<100x90xf32>) -> tensor<100x90xf32>
    return %y : tensor<100x90xf32>
  }

  transform.named_sequence private @relayout_cpu_prepare(!transform.any_op {transform.readonly})

  transform.named_sequence @schedule(%root: !transform.any_op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %packed = transform.structured.pack %matmul packed_sizes = [8, 16, 4]
        : (!transform.any_op) -> !transform.any_op
    %unpack = transform.get_consumers_of_result %packed[0]
        : (!transform.any_op) -> !transform.any_op
    %rows, %threads = transform.structured.tile_using_forall %unpack tile_sizes [32, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)

    transform.include @relayout_cpu_prepare failures(propagate) (%root) : (!transform.any_op) -> ()

    %tile, %loop = transform.structured.tile_using_forall %packed tile_sizes [1]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)

    transform.relayout.bufferize %root : !transform.any_op
    %bits = transform.param.constant 256 : i64 -> !transform.param<i64>
    transform.relayout.expand_moves %root vector_bits(%bits : !transform.param<i64>)
        : !transform.any_op
    transform.yield
  }
}
