// Both dense sequences give the right values on what upstream's transforms leave.
// DEFINE: %{first} =
// DEFINE: %{check} = relayout-run %s --seconds=0 --function=%{first} \
// DEFINE:   --sequence=upstream_%{first},relayout_cpu --sequence=upstream_%{first},relayout_lower
// REDEFINE: %{first} = tile_using_for
// RUN: %{check}
// REDEFINE: %{first} = tile_using_forall
// RUN: %{check} --openmp
// REDEFINE: %{first} = fuse_into_containing_op
// RUN: %{check} --openmp
// REDEFINE: %{first} = pack_greedily
// RUN: %{check}
// REDEFINE: %{first} = pad
// RUN: %{check}

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func @tile_using_for(%a: tensor<45x21xi16>, %fill: i16) -> tensor<47x23xi16> {
    %tiles = tensor.empty() : tensor<11x6x8x2xi16>
    %packed = linalg.pack %a padding_value(%fill : i16) outer_dims_perm = [1, 0]
        inner_dims_pos = [0, 1] inner_tiles = [8, 2] into %tiles : tensor<45x21xi16> -> tensor<11x6x8x2xi16>
    %rows = tensor.empty() : tensor<46x21xi16>
    %unpacked = linalg.unpack %packed outer_dims_perm = [1, 0]
        inner_dims_pos = [0, 1] inner_tiles = [8, 2] into %rows : tensor<11x6x8x2xi16> -> tensor<46x21xi16>
    %padded = tensor.pad %unpacked low[1, 0] high[0, 2] {
    ^bb0(%i: index, %j: index):
      tensor.yield %fill : i16
    } : tensor<46x21xi16> to tensor<47x23xi16>
    return %padded : tensor<47x23xi16>
  }
  transform.named_sequence @upstream_tile_using_for(%root: !op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.pack", "linalg.unpack", "tensor.pad"]} in %root : (!op) -> !op
    %tiled, %loops:2 = transform.structured.tile_using_for %ops tile_sizes [4, 5] : (!op) -> (!op, !op, !op)
    transform.yield
  }

  func.func @tile_using_forall(%a: tensor<70x33xf32>, %fill: f32) -> tensor<5x33x16x1xf32> {
    %tiles = tensor.empty() : tensor<5x33x16x1xf32>
    %packed = linalg.pack %a padding_value(%fill : f32) inner_dims_pos = [0, 1] inner_tiles = [16, 1]
        into %tiles : tensor<70x33xf32> -> tensor<5x33x16x1xf32>
    return %packed : tensor<5x33x16x1xf32>
  }
  transform.named_sequence @upstream_tile_using_forall(%root: !op {transform.readonly}) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    %tiled, %loop = transform.structured.tile_using_forall %pack tile_sizes [2, 16] : (!op) -> (!op, !op)
    transform.yield
  }

  func.func @fuse_into_containing_op(%tiles: tensor<5x3x8x8xf32>, %b: tensor<37x20xf32>) -> tensor<37x20xf32> {
    %rows = tensor.empty() : tensor<37x20xf32>
    %a = linalg.unpack %tiles inner_dims_pos = [0, 1] inner_tiles = [8, 8]
        into %rows : tensor<5x3x8x8xf32> -> tensor<37x20xf32>
    %empty = tensor.empty() : tensor<37x20xf32>
    %product = linalg.mul ins(%a, %b : tensor<37x20xf32>, tensor<37x20xf32>) outs(%empty : tensor<37x20xf32>) -> tensor<37x20xf32>
    return %product : tensor<37x20xf32>
  }
  transform.named_sequence @upstream_fuse_into_containing_op(%root: !op {transform.readonly}) {
    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !op
    %mul = transform.structured.match ops{["linalg.mul"]} in %root : (!op) -> !op
    %tiled, %loop = transform.structured.tile_using_forall %mul tile_sizes [12, 16] : (!op) -> (!op, !op)
    %fused, %new_loop = transform.structured.fuse_into_containing_op %unpack into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }

  func.func @pack_greedily(%a: tensor<19x13xi32>, %b: tensor<13x21xi32>, %c: tensor<19x21xi32>) -> tensor<19x21xi32> {
    %0 = linalg.matmul ins(%a, %b : tensor<19x13xi32>, tensor<13x21xi32>) outs(%c : tensor<19x21xi32>) -> tensor<19x21xi32>
    return %0 : tensor<19x21xi32>
  }
  transform.named_sequence @upstream_pack_greedily(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.structured.pack_greedily %matmul matmul_packed_sizes = [8, 16, 4]
        matmul_inner_dims_order = [1, 2, 0] : (!op) -> !op
    transform.yield
  }

  func.func @pad(%a: tensor<19x13xi32>, %b: tensor<13x21xi32>, %c: tensor<19x21xi32>) -> tensor<19x21xi32> {
    %0 = func.call @pack_greedily(%a, %b, %c) : (tensor<19x13xi32>, tensor<13x21xi32>, tensor<19x21xi32>) -> tensor<19x21xi32>
    return %0 : tensor<19x21xi32>
  }
  transform.named_sequence @upstream_pad(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tiled, %loops:3 = transform.structured.tile_using_for %matmul tile_sizes [8, 16, 4] : (!op) -> (!op, !op, !op, !op)
    %padded, %pads, %copy = transform.structured.pad %tiled {padding_values = [0 : i32, 0 : i32, 0 : i32],
        padding_dimensions = [0, 1, 2], nofold_flags = [1, 1, 0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
