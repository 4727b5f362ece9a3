module attributes {transform.with_named_sequence} {
  // Rewrites every dense pack, unpack and pad into plain tensor and linalg ops.
  transform.named_sequence @relayout_lower(%root: !transform.any_op {transform.readonly}) {
    transform.include @relayout_lower_hlo_pads failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.include @relayout_lower_packs failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.include @relayout_lower_pads failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }

  // Rewrites StableHLO's and MHLO's pads as strided insertions and tensor.pad.
  transform.named_sequence @relayout_lower_hlo_pads(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_hlo_pads %root : !transform.any_op
    transform.yield
  }

  // Lowers every dense linalg.pack and linalg.unpack.
  transform.named_sequence @relayout_lower_packs(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_all_packs %root : !transform.any_op
    transform.yield
  }

  // Lowers every dense tensor.pad.
  transform.named_sequence @relayout_lower_pads(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_all_pads %root : !transform.any_op
    transform.yield
  }

  // Matcher for transform.foreach_match: a dense linalg.pack.
  transform.named_sequence @relayout_match_pack(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["linalg.pack"] : !transform.any_op
    transform.relayout.match.dense %op : !transform.any_op
    transform.yield %op : !transform.any_op
  }

  // Matcher for transform.foreach_match: a dense linalg.unpack.
  transform.named_sequence @relayout_match_unpack(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["linalg.unpack"] : !transform.any_op
    transform.relayout.match.dense %op : !transform.any_op
    transform.yield %op : !transform.any_op
  }

  // Matcher for transform.foreach_match: a dense tensor.pad.
  transform.named_sequence @relayout_match_pad(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["tensor.pad"] : !transform.any_op
    transform.relayout.match.dense %op : !transform.any_op
    transform.yield %op : !transform.any_op
  }

  // Matcher for transform.foreach_match: a dense StableHLO or MHLO pad.
  transform.named_sequence @relayout_match_hlo_pad(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["stablehlo.pad", "stablehlo.dynamic_pad", "mhlo.pad", "mhlo.dynamic_pad"] : !transform.any_op
    transform.relayout.match.dense %op : !transform.any_op
    transform.yield %op : !transform.any_op
  }

  // Action for transform.foreach_match: lowers a pack and its pad.
  transform.named_sequence @relayout_lower_pack(%op: !transform.any_op {transform.consumed}) {
    %pad, %expand, %transpose = transform.relayout.lower_pack %op
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %fill, %insert = transform.relayout.pad_as_insert_slice %pad {assume_nonnegative}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }

  // Action for transform.foreach_match: lowers an unpack into its destination.
  transform.named_sequence @relayout_lower_unpack(%op: !transform.any_op {transform.consumed}) {
    %empty, %transpose, %collapse, %slice = transform.relayout.lower_unpack %op {lowerUnpadLikeWithExtractSlice = false}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }

  // Action for transform.foreach_match: lowers a pad.
  transform.named_sequence @relayout_lower_pad(%op: !transform.any_op {transform.consumed}) {
    %fill, %insert = transform.relayout.pad_as_insert_slice %op
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
