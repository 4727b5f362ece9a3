// A 3x3 convolution on blocks of 8 channels (NCHW8c). The one-pixel halo and the
// blocking of the input fuse into one pass, so the padded NCHW tensor never exists.
//
// $ relayout-run examples/blocked-conv.mlir --sequence=relayout_cpu --sequence=relayout_lower

#input = affine_map<(n, F, h, w, C, y, x, c, f) -> (n, C, h + y, w + x, c)>
#filter = affine_map<(n, F, h, w, C, y, x, c, f) -> (F, C, y, x, c, f)>
#output = affine_map<(n, F, h, w, C, y, x, c, f) -> (n, F, h, w, f)>

func.func @convolve(%image: tensor<1x20x28x28xf32>, %filter: tensor<16x20x3x3xf32>) -> tensor<1x16x28x28xf32> {
  %zero = arith.constant 0.0 : f32
  %with_halo = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x20x28x28xf32> to tensor<1x20x30x30xf32>
  %image_blocks = tensor.empty() : tensor<1x3x30x30x8xf32>
  %blocked_image = linalg.pack %with_halo padding_value(%zero : f32)
      inner_dims_pos = [1] inner_tiles = [8]
      into %image_blocks : tensor<1x20x30x30xf32> -> tensor<1x3x30x30x8xf32>
  %filter_blocks = tensor.empty() : tensor<2x3x3x3x8x8xf32>
  %blocked_filter = linalg.pack %filter padding_value(%zero : f32)
      inner_dims_pos = [1, 0] inner_tiles = [8, 8]
      into %filter_blocks : tensor<16x20x3x3xf32> -> tensor<2x3x3x3x8x8xf32>

  %sum_blocks = tensor.empty() : tensor<1x2x28x28x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%sum_blocks : tensor<1x2x28x28x8xf32>)
      -> tensor<1x2x28x28x8xf32>
  %sums = linalg.generic {
      indexing_maps = [#input, #filter, #output],
      iterator_types = ["parallel", "parallel", "parallel", "parallel",
                        "reduction", "reduction", "reduction", "reduction", "parallel"]}
      ins(%blocked_image, %blocked_filter : tensor<1x3x30x30x8xf32>, tensor<2x3x3x3x8x8xf32>)
      outs(%zeros : tensor<1x2x28x28x8xf32>) {
  ^bb0(%pixel: f32, %weight: f32, %sum: f32):
    %product = arith.mulf %pixel, %weight : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<1x2x28x28x8xf32>

  %planes = tensor.empty() : tensor<1x16x28x28xf32>
  %result = linalg.unpack %sums inner_dims_pos = [1] inner_tiles = [8]
      into %planes : tensor<1x2x28x28x8xf32> -> tensor<1x16x28x28xf32>
  return %result : tensor<1x16x28x28xf32>
}
