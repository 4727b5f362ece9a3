// A 3x3 convolution with a one-pixel border, over an image with few occupied sites.
#sites = #sparse_tensor.encoding<{
  map = (n, y, x, c) -> (n : dense, y : dense, x : compressed, c : dense)
}>

func.func @convolve(%pixels: memref<1x64x64x16xf32>, %taps: memref<3x3x16x32xf32>,
                    %out: memref<1x64x64x32xf32>) attributes {llvm.emit_c_interface} {
  %dense = bufferization.to_tensor %pixels restrict : memref<1x64x64x16xf32> to tensor<1x64x64x16xf32>
  %filter = bufferization.to_tensor %taps restrict : memref<3x3x16x32xf32> to tensor<3x3x16x32xf32>
  %acc = bufferization.to_tensor %out restrict writable : memref<1x64x64x32xf32> to tensor<1x64x64x32xf32>
  %image = sparse_tensor.convert %dense : tensor<1x64x64x16xf32> to tensor<1x64x64x16xf32, #sites>
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %y: index, %x: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x64x64x16xf32, #sites> to tensor<1x66x66x16xf32, #sites>
  %sum = linalg.conv_2d_nhwc_hwcf
    ins(%padded, %filter : tensor<1x66x66x16xf32, #sites>, tensor<3x3x16x32xf32>)
    outs(%acc : tensor<1x64x64x32xf32>) -> tensor<1x64x64x32xf32>
  bufferization.materialize_in_destination %sum in writable %out
    : (tensor<1x64x64x32xf32>, memref<1x64x64x32xf32>) -> ()
  bufferization.dealloc_tensor %image : tensor<1x64x64x16xf32, #sites>
  return
}
