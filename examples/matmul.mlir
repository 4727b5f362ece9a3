// The payload for the schedule in the README. On its own, it is only bufferized:
//
// $ relayout-run examples/matmul.mlir
func.func @layer(%input: tensor<100x77xf32>, %weights: tensor<77x300xf32>,
                 %bias: tensor<100x300xf32>) -> tensor<100x300xf32> {
  %output = linalg.matmul ins(%input, %weights : tensor<100x77xf32>, tensor<77x300xf32>)
                          outs(%bias : tensor<100x300xf32>) -> tensor<100x300xf32>
  return %output : tensor<100x300xf32>
}
