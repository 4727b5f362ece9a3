// A padded 3x3 convolution of a sparse image. The pad disappears, and the work
// grows with the stored entries.
//
// $ relayout-run examples/sparse-conv.mlir --sequence=relayout_sparse --density=0.05

#sparse = #sparse_tensor.encoding<{
  map = (n, h, w, c) -> (n : dense, h : dense, w : compressed, c : compressed)
}>

func.func @convolve(%image: tensor<1x32x32x16xf32, #sparse>, %filter: tensor<3x3x16x32xf32>) -> tensor<1x32x32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x32x32x16xf32, #sparse> to tensor<1x34x34x16xf32, #sparse>
  %empty = tensor.empty() : tensor<1x32x32x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x32x32x32xf32>) -> tensor<1x32x32x32xf32>
  %result = linalg.conv_2d_nhwc_hwcf
      ins(%padded, %filter : tensor<1x34x34x16xf32, #sparse>, tensor<3x3x16x32xf32>)
      outs(%zeros : tensor<1x32x32x32xf32>) -> tensor<1x32x32x32xf32>
  return %result : tensor<1x32x32x32xf32>
}
