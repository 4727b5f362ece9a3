// A fully connected layer: %out += %activations x %weights.
func.func @layer(%activations: memref<1000x771xf32>, %weights: memref<771x3072xf32>,
                 %out: memref<1000x3072xf32>) attributes {llvm.emit_c_interface} {
  %lhs = bufferization.to_tensor %activations restrict : memref<1000x771xf32> to tensor<1000x771xf32>
  %rhs = bufferization.to_tensor %weights restrict : memref<771x3072xf32> to tensor<771x3072xf32>
  %acc = bufferization.to_tensor %out restrict writable : memref<1000x3072xf32> to tensor<1000x3072xf32>
  %sum = linalg.matmul ins(%lhs, %rhs : tensor<1000x771xf32>, tensor<771x3072xf32>)
                       outs(%acc : tensor<1000x3072xf32>) -> tensor<1000x3072xf32>
  bufferization.materialize_in_destination %sum in writable %out
    : (tensor<1000x3072xf32>, memref<1000x3072xf32>) -> ()
  return
}
