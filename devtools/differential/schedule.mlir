// Lowers with the ops that take handles, shortcuts included.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @lower_op_by_op(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_hlo_pads %root : !transform.any_op
    %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    %from_packs:3 = transform.relayout.lower_pack %packs
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.any_op
    %from_unpacks:4 = transform.relayout.lower_unpack %unpacks
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %pads = transform.structured.match ops{["tensor.pad"]} in %root : (!transform.any_op) -> !transform.any_op
    %from_pads:2 = transform.relayout.pad_as_insert_slice %pads
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.verify %root : !transform.any_op
    transform.relayout.bufferize %root : !transform.any_op
    transform.yield
  }
}
