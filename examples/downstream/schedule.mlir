module attributes {transform.with_named_sequence} {
  transform.named_sequence private @relayout_cpu(!transform.any_op {transform.readonly})
  transform.named_sequence private @relayout_to_llvm(!transform.any_op {transform.readonly})

  transform.named_sequence @my_schedule(%root: !transform.any_op {transform.readonly}) {
    transform.include @relayout_cpu failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.include @relayout_to_llvm failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}
