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

// -----

#e = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @pad(%x: tensor<4xf32, #e>, %value: f32) -> tensor<5xf32> {
  // expected-error @below {{the pad's region holds another sparse pad}}
  %p = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    %inner = tensor.pad %x low[0] high[1] {
    ^bb0(%j: index):
      tensor.yield %value : f32
    } : tensor<4xf32, #e> to tensor<5xf32>
    %element = tensor.extract %inner[%i] : tensor<5xf32>
    tensor.yield %element : f32
  } : tensor<4xf32, #e> to tensor<5xf32>
  return %p : tensor<5xf32>
}

// -----

#e = #sparse_tensor.encoding<{map = (d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, d10, d11, d12, d13, d14, d15, d16, d17, d18, d19, d20, d21, d22, d23, d24, d25, d26, d27, d28, d29, d30, d31, d32) -> (d0 : dense, d1 : dense, d2 : dense, d3 : dense, d4 : dense, d5 : dense, d6 : dense, d7 : dense, d8 : dense, d9 : dense, d10 : dense, d11 : dense, d12 : dense, d13 : dense, d14 : dense, d15 : dense, d16 : dense, d17 : dense, d18 : dense, d19 : dense, d20 : dense, d21 : dense, d22 : dense, d23 : dense, d24 : dense, d25 : dense, d26 : dense, d27 : dense, d28 : dense, d29 : dense, d30 : dense, d31 : dense, d32 : dense)}>
!deep = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32, #e>
func.func @pad(%x: !deep, %value: f32) -> !deep {
  // expected-error @below {{the rank of a sparse pad must be at most 32}}
  %p = tensor.pad %x low[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] high[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] {
  ^bb0(%d0: index, %d1: index, %d2: index, %d3: index, %d4: index, %d5: index, %d6: index, %d7: index, %d8: index, %d9: index, %d10: index, %d11: index, %d12: index, %d13: index, %d14: index, %d15: index, %d16: index, %d17: index, %d18: index, %d19: index, %d20: index, %d21: index, %d22: index, %d23: index, %d24: index, %d25: index, %d26: index, %d27: index, %d28: index, %d29: index, %d30: index, %d31: index, %d32: index):
    tensor.yield %value : f32
  } : !deep to !deep
  return %p : !deep
}
