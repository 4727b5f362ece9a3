func.func @pack(%rows: tensor<250x200xf32>, %fill: f32) -> tensor<16x200x16x1xf32> {
  %empty = tensor.empty() : tensor<16x200x16x1xf32>
  %tiles = linalg.pack %rows padding_value(%fill : f32)
      inner_dims_pos = [0, 1] inner_tiles = [16, 1]
      into %empty : tensor<250x200xf32> -> tensor<16x200x16x1xf32>
  return %tiles : tensor<16x200x16x1xf32>
}
