// RUN: %opt %s --split-input-file --verify-diagnostics=only-expected %{sequence}=relayout_sparse

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), crdWidth = 8}>
func.func @pad(%x: tensor<4x200xf32, #e>) -> tensor<4x257xf32, #e> {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{coordinate 256 of level 1 does not fit crdWidth = 8}}
  %p = tensor.pad %x low[0, 57] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x200xf32, #e> to tensor<4x257xf32, #e>
  return %p : tensor<4x257xf32, #e>
}

// -----

// A stored border has coordinates too.
#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), crdWidth = 8}>
func.func @pad(%x: tensor<4x200xf32, #e>) -> tensor<4x300xf32, #e> {
  %value = arith.constant 1.0 : f32
  // expected-error @below {{coordinate 299 of level 1 does not fit crdWidth = 8}}
  %p = tensor.pad %x low[0, 0] high[0, 100] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x200xf32, #e> to tensor<4x300xf32, #e>
  return %p : tensor<4x300xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 8}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x68xf32, #e> {
  %value = arith.constant 1.0 : f32
  // expected-error @below {{the 256 entries of the border do not fit posWidth = 8}}
  %p = tensor.pad %x low[0, 64] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x68xf32, #e>
  return %p : tensor<4x68xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), explicitVal = 2.0 : f32}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x5xf32, #e> {
  %value = arith.constant 1.0 : f32
  // expected-error @below {{not the encoding's explicitVal}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x5xf32, #e>
  return %p : tensor<4x5xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : singleton)}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x5xf32, #e> {
  %value = arith.constant 1.0 : f32
  // expected-error @below {{a singleton level under a unique one}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x5xf32, #e>
  return %p : tensor<4x5xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x8xf32, #e> {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{a structured level cannot be built}}
  %p = tensor.pad %x low[0, 1] high[0, 3] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x8xf32, #e>
  return %p : tensor<4x8xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : batch, j : compressed)}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x5xf32, #e> {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{a batch level is not supported}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x5xf32, #e>
  return %p : tensor<4x5xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i : #sparse_tensor<slice(?, ?, ?)>) -> (i : compressed)}>
func.func @pad(%x: tensor<4xf32, #e>) -> tensor<5xf32, #e> {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{a slice of a sparse tensor cannot be padded}}
  %p = tensor.pad %x low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %value : f32
  } : tensor<4xf32, #e> to tensor<5xf32, #e>
  return %p : tensor<5xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i floordiv 2 : dense, i mod 2 : compressed)}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x5xf32, #e> {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{does more than permute dimensions and cut them into blocks}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x5xf32, #e>
  return %p : tensor<4x5xf32, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @pad(%x: tensor<4x4xui8, #e>) -> tensor<4x5xui8, #e> {
  %value = ub.poison : ui8
  // expected-error @below {{elements must be signless integers}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : ui8
  } : tensor<4x4xui8, #e> to tensor<4x5xui8, #e>
  return %p : tensor<4x5xui8, #e>
}

// -----

#e = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @pad(%x: tensor<4x4xf32, #e>) -> tensor<4x5xf32, #e> attributes {dlti.map = #dlti.map<"max_vector_op_width" = 100>} {
  %value = arith.constant 0.0 : f32
  // expected-error @below {{the vector width must be a power of two}}
  %p = tensor.pad %x low[0, 1] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %value : f32
  } : tensor<4x4xf32, #e> to tensor<4x5xf32, #e>
  return %p : tensor<4x5xf32, #e>
}
