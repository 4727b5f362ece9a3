// RUN: %opt %s %library --transform-interpreter --split-input-file --verify-diagnostics \
// RUN:   --allow-unregistered-dialect | FileCheck %s

// An embedded schedule lowers its own module, twice, and survives.
// CHECK-LABEL: llvm.func @on_tensors
// CHECK: module @inner
// CHECK: llvm.func @nested
// CHECK: transform.named_sequence @__transform_main
module attributes {transform.with_named_sequence} {
  func.func @on_tensors(%t: tensor<4xf32>, %i: index) -> f32 {
    %sum = arith.addf %t, %t : tensor<4xf32>
    %x = tensor.extract %sum[%i] : tensor<4xf32>
    return %x : f32
  }
  module @inner {
    func.func @nested() { return }
  }
  transform.named_sequence private @relayout_to_llvm(!transform.any_op {transform.readonly})
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %old = transform.structured.match ops{["tensor.extract"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @relayout_to_llvm failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.include @relayout_to_llvm failures(propagate) (%root) : (!transform.any_op) -> ()
    %count = transform.num_associations %old : (!transform.any_op) -> !transform.param<i64>
    // expected-remark @below {{0 : i64}}
    transform.debug.emit_param_as_remark %count : !transform.param<i64>
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @foreign() {
    // expected-error @below {{'other.op' has no lowering to LLVM}}
    "other.op"() : () -> ()
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by}}
    transform.relayout.lower_to_llvm %root : !transform.any_op
    transform.yield
  }
}

// -----

// A refusal in one module leaves all of them alone.
// CHECK-LABEL: func.func @untouched
module attributes {transform.with_named_sequence} {
  func.func @untouched() { return }
  module {
    func.func @foreign() {
      "other.op"() : () -> ()
      return
    }
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(suppress) {
    ^bb0(%module: !transform.any_op):
      transform.relayout.lower_to_llvm %module : !transform.any_op
    }
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  // expected-error @below {{lowering to LLVM takes a whole module, not 'func.func'}}
  func.func @function() { return }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-note @below {{refused by}}
    transform.relayout.lower_to_llvm %function : !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @not_lowered(%a: tensor<8xf32>, %b: tensor<2x4xf32>) -> tensor<2x4xf32> {
    // expected-error @below {{'linalg.pack' does not bufferize; lower it first}}
    %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<8xf32> -> tensor<2x4xf32>
    return %0 : tensor<2x4xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by}}
    transform.relayout.lower_to_llvm %root : !transform.any_op
    transform.yield
  }
}

// -----

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
// expected-error @below {{a module with sparse tensors is taken to LLVM by --sparsifier}}
module attributes {transform.with_named_sequence} {
  func.func private @sparse(tensor<8xf32, #sparse>)
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-note @below {{refused by}}
    transform.relayout.lower_to_llvm %root : !transform.any_op
    transform.yield
  }
}
