module attributes {transform.with_named_sequence} {
  // Removes every pad of a sparse tensor. Stock --sparsifier finishes the job.
  transform.named_sequence @relayout_sparse(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.fold_sparse_pads %root : !transform.any_op
    transform.yield
  }

  // A matcher for transform.foreach_match: a pad of a sparse tensor.
  transform.named_sequence @relayout_match_sparse_pad(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.relayout.match.sparse_pad %op : !transform.any_op
    transform.yield %op : !transform.any_op
  }

  // Its action: folds the pad into its consumers, or builds the padded tensor.
  transform.named_sequence @relayout_fold_sparse_pad(%pad: !transform.any_op {transform.consumed}) {
    transform.relayout.pad_fold_into_sparse %pad : (!transform.any_op) -> ()
    transform.yield
  }
}
