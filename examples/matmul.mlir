// The payload for the schedule in the README.
func.func @layer(%input: tensor<1000x771xf32>, %weights: tensor<771x3072xf32>,
                 %bias: tensor<1000x3072xf32>) -> tensor<1000x3072xf32> {
  %output = linalg.matmul ins(%input, %weights : tensor<1000x771xf32>, tensor<771x3072xf32>)
                          outs(%bias : tensor<1000x3072xf32>) -> tensor<1000x3072xf32>
  return %output : tensor<1000x3072xf32>
}
