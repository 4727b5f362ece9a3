// RUN: %opt %s --allow-unregistered-dialect %{sequence}=relayout_lower_hlo_pads \
// RUN:   --split-input-file --verify-diagnostics=only-expected

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{the attribute 'interior_padding' is missing}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1, 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = dense<1.0> : tensor<1xf32>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = "one", edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = dense<1> : tensor<1000000000000xi64>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{dimension 0 has negative interior padding}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: -1>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{dimension 0 is cropped to the negative size -2}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: -7>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{dimension 0 is padded to 9, but the result has 6}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 1>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{dimension 0 has a padded size that overflows int64}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 4611686018427387904>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<?xf32>, %value: tensor<f32>) {
  // expected-error @below {{dimension 0 has a padded size that overflows int64}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: -9223372036854775808>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<?xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>) {
  // expected-error @below {{an amount in 'edge_padding_high' overflows int64}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = dense<18446744073709551615> : tensor<1xui64>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: f32) {
  // expected-error @below {{the padding value must be a tensor of rank 0}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, f32) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f16>) {
  // expected-error @below {{must have one element type}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<4xf32>, tensor<f16>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<*xf32>, %value: tensor<f32>) {
  // expected-error @below {{must be tensors of one rank}}
  %out = "stablehlo.pad"(%in, %value) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding = array<i64: 0>}>
      : (tensor<*xf32>, tensor<f32>) -> tensor<6xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>, %amounts: tensor<2xi32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.dynamic_pad"(%in, %value, %amounts, %amounts, %amounts)
      : (tensor<4xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @malformed(%in: tensor<4xf32>, %value: tensor<f32>, %amounts: tensor<1xf32>) {
  // expected-error @below {{'edge_padding_low' must be a list of 1 integer(s)}}
  %out = "stablehlo.dynamic_pad"(%in, %value, %amounts, %amounts, %amounts)
      : (tensor<4xf32>, tensor<f32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @malformed() {
  // expected-error @below {{this pad must have 2 operands, one result and no region}}
  "mhlo.pad"() : () -> ()
  return
}
