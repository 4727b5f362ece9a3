#ifndef RELAYOUT_TRANSFORMOPS_LOWERINGOPS_TD
#define RELAYOUT_TRANSFORMOPS_LOWERINGOPS_TD

include "Relayout/TransformOps/Base.td"

def BufferizeOp : Relayout_NestedRewriteOp<"bufferize"> {
  let summary = "Bufferizes a module and frees the buffers that this allocates";
  let description = [{
    Runs empty-tensor elimination and one-shot bufferization on the module
    `root` and the modules in it, with identity layouts at function boundaries.
    Then it canonicalizes the functions that changed, and frees each buffer that
    bufferization allocated right after its last use.

    Functions keep their number of arguments and results. A tensor result
    becomes either a new buffer, which the caller frees, or (a view of) an
    argument or a constant, which it does not; a function that returns its
    destination makes no copy. If which of the two it is depends on the input,
    the result is always a new buffer. The results of external functions are
    never freed.

    The payload's own `memref.alloc` and `memref.dealloc`, unknown ops,
    transform schedules, and modules that hold sparse tensors are left alone.

    #### Return modes

    Only reads `root`. Ops on tensors drop out of their handles; handles to
    functions and to other ops stay valid. Fails silenceably if `root` is not a
    module, or if one-shot bufferization rejects it.
  }];
}

#endif // RELAYOUT_TRANSFORMOPS_LOWERINGOPS_TD
