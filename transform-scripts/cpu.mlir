module attributes {transform.with_named_sequence} {
  // Fuses, bufferizes, frees what it allocates, and emits tuned single-pass code.
  transform.named_sequence @relayout_cpu(%root: !transform.any_op {transform.readonly}) {
    transform.include @relayout_cpu_prepare failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.relayout.bufferize %root : !transform.any_op
    transform.include @relayout_cpu_emit failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }

  // The half of @relayout_cpu before bufferization: layout ops become relayout.move.
  transform.named_sequence @relayout_cpu_prepare(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.lower_hlo_pads %root : !transform.any_op
    transform.relayout.fold_constants %root : !transform.any_op
    transform.relayout.pad_in_place %root {unless_fusable} : !transform.any_op
    transform.relayout.fuse_chains %root : !transform.any_op
    // Left over are ops of very high rank, and modules bound for --sparsifier.
    transform.relayout.lower_all_packs %root : !transform.any_op
    transform.relayout.lower_all_pads %root : !transform.any_op
    transform.yield
  }

  // The half of @relayout_cpu after bufferization and deallocation: moves become loops.
  transform.named_sequence @relayout_cpu_emit(%root: !transform.any_op {transform.readonly}) {
    transform.relayout.expand_moves %root : !transform.any_op
    transform.yield
  }
}
