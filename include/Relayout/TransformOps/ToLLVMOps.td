#ifndef RELAYOUT_TRANSFORMOPS_TOLLVMOPS_TD
#define RELAYOUT_TRANSFORMOPS_TOLLVMOPS_TD

include "Relayout/TransformOps/Base.td"

def LowerToLLVMOp : Relayout_NestedRewriteOp<"lower_to_llvm"> {
  let summary = "Takes a module to the LLVM dialect";
  let description = [{
    Lowers the module `root`, and the modules in it, so that `mlir-runner` and
    `mlir-translate` accept them. A module that still holds tensors is
    bufferized first. Transform scripts in the module stay as they are. A module
    without `llvm.target_triple` gets the host's, which `llc -mtriple` overrides.

    Each `scf.forall` runs on one thread. With `openmp`, the outermost ones run
    on an OpenMP team, unless they turn out to have a single iteration.
    Each thread starts on an equal share, and then steals from slower ones.

    #### Return modes

    Fails silenceably, with the payload unchanged, if `root` is not a module or
    an op has no lowering. `root` stays valid; handles to the ops in it become
    empty.
  }];
  let arguments = (ins TransformHandleTypeInterface:$root, UnitAttr:$openmp);
}

#endif // RELAYOUT_TRANSFORMOPS_TOLLVMOPS_TD
