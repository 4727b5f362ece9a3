// RUN: %opt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s

// expected-error @below {{expected 'linalg.pack', but this is 'func.func'}}
func.func private @wrong_kind()

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    %new:3 = transform.relayout.lower_pack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// expected-error @below {{expected 'linalg.unpack', but this is 'func.func'}}
func.func private @wrong_kind()

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    %new:4 = transform.relayout.lower_unpack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// expected-error @below {{expected 'tensor.pad', but this is 'func.func'}}
func.func private @wrong_kind()

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    %new:2 = transform.relayout.pad_as_insert_slice %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @sparse(%in: tensor<6xf32, #sparse>, %fill: f32) -> tensor<7xf32, #sparse> {
  // expected-error @below {{this pad is sparse; remove it with transform.relayout.pad_fold_into_sparse}}
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32, #sparse> to tensor<7xf32, #sparse>
  return %out : tensor<7xf32, #sparse>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    %new:2 = transform.relayout.pad_as_insert_slice %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @sparse(%in: tensor<8xf32, #sparse>, %dest: tensor<2x4xf32>) {
  // expected-error @below {{a sparse tensor cannot be packed or unpacked}}
  %out = linalg.pack %in inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<8xf32, #sparse> -> tensor<2x4xf32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    %new:3 = transform.relayout.lower_pack %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// One refusal leaves the other targets alone too.
// CHECK-LABEL: func @dense(
// CHECK-NEXT:    tensor.pad
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @dense(%in: tensor<6xf32>, %fill: f32) -> tensor<7xf32> {
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<7xf32>
  return %out : tensor<7xf32>
}
func.func @sparse(%in: tensor<6xf32, #sparse>, %fill: f32) -> tensor<7xf32, #sparse> {
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32, #sparse> to tensor<7xf32, #sparse>
  return %out : tensor<7xf32, #sparse>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(suppress) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.structured.match ops{["tensor.pad"]} in %module : (!transform.any_op) -> !transform.any_op
      %new:2 = transform.relayout.pad_as_insert_slice %ops
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }
}

// -----

func.func @repeated(%in: tensor<6xf32>, %fill: f32) {
  // expected-note @below {{repeated target op}}
  %out = tensor.pad %in low[1] high[0] {
  ^bb0(%i0: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<7xf32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %twice = transform.merge_handles %ops, %ops : !transform.any_op
    // expected-error @below {{points to a payload entity more than once}}
    %new:2 = transform.relayout.pad_as_insert_slice %twice
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-error @below {{attribute 'lowerPadLikeWithInsertSlice' failed to satisfy constraint}}
    %new:3 = transform.relayout.lower_pack %root {lowerPadLikeWithInsertSlice = 3}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// expected-error @below {{only a module can be bufferized}}
func.func private @not_a_module()

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    transform.relayout.bufferize %ops : !transform.any_op
    transform.yield
  }
}

// -----

func.func @conflict(%in: tensor<4xf32>, %dest: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  // expected-error @below {{cannot bufferize: }}
  %out = bufferization.materialize_in_destination %in in %dest : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %out, %dest : tensor<4xf32>, tensor<4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by}}
    transform.relayout.bufferize %root : !transform.any_op
    transform.yield
  }
}

// -----

func.func private @on_tensors(tensor<4xf32>)
func.func @takes_address() {
  // expected-error @below {{cannot bufferize: a function on tensors is used as a value}}
  %address = func.constant @on_tensors : (tensor<4xf32>) -> ()
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by}}
    transform.relayout.bufferize %root : !transform.any_op
    transform.yield
  }
}
