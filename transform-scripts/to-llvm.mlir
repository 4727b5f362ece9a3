module attributes {transform.with_named_sequence} {
  // Takes the output of @relayout_lower or @relayout_cpu to the LLVM dialect.
  transform.named_sequence @relayout_to_llvm(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_to_llvm %root : !transform.any_op
    transform.yield
  }

  // The same, with large work spread over OpenMP threads. Link with libomp.
  transform.named_sequence @relayout_to_llvm_openmp(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_to_llvm %root {openmp} : !transform.any_op
    transform.yield
  }
}
