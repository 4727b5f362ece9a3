#ifndef RELAYOUT_TRANSFORMOPS_LOWERINGOPS_TD
#define RELAYOUT_TRANSFORMOPS_LOWERINGOPS_TD

include "Relayout/TransformOps/Base.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"

class Relayout_LoweringOp<string mnemonic> : Relayout_ReplacingOp<mnemonic> {
  let assemblyFormat =
      "$target attr-dict `:` functional-type(operands, results)";
}

def LowerPackOp : Relayout_LoweringOp<"lower_pack"> {
  let summary = "Rewrites `linalg.pack` as a pad, an expansion and a transpose";
  let description = [{
    Takes the place of `transform.structured.lower_pack`, with the same
    attribute, results and IR. It lowers every dense pack: tile sizes may be
    run-time values or scalable, either side may be the more static, and the
    elements may be of any type.

    If one tile holds the whole source in its order, the pad is inserted
    straight into the destination, unless `lowerPadLikeWithInsertSlice = false`.
    Where both a tile's size and the number of tiles are dynamic, one
    `linalg.generic` stands for the expansion and the transpose: upstream cannot
    lower such a `tensor.expand_shape`.

    ```mlir
    %pad, %expand, %transpose = transform.relayout.lower_pack %packs
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    ```

    #### Return modes

    Consumes `target` and returns the ops that it created; a kind of op that was
    not needed adds nothing to its handle. Fails silenceably, and changes
    nothing, if any target is not a dense `linalg.pack`.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<BoolAttr, "true">:$lowerPadLikeWithInsertSlice);
  let results = (outs TransformHandleTypeInterface:$pad_op,
                      TransformHandleTypeInterface:$expand_shape_op,
                      TransformHandleTypeInterface:$transpose_op);
}

def LowerUnPackOp : Relayout_LoweringOp<"lower_unpack"> {
  let summary = "Rewrites `linalg.unpack` as a transpose, a collapse and a slice";
  let description = [{
    Takes the place of `transform.structured.lower_unpack`, with the same
    attribute, results and IR, for every dense unpack. The slice is copied into
    the destination with `linalg.copy`.

    If the source is one tile in the destination's order, it is only sliced,
    unless `lowerUnpadLikeWithExtractSlice = false`. An unpack whose type has no
    elements is replaced by its destination.

    #### Return modes

    Consumes `target` and returns the ops that it created; a kind of op that was
    not needed adds nothing to its handle. Fails silenceably, and changes
    nothing, if any target is not a dense `linalg.unpack`.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<BoolAttr, "true">:$lowerUnpadLikeWithExtractSlice);
  let results = (outs TransformHandleTypeInterface:$empty_op,
                      TransformHandleTypeInterface:$transpose_op,
                      TransformHandleTypeInterface:$collapse_shape_op,
                      TransformHandleTypeInterface:$extract_slice_op);
}

def PadAsInsertSliceOp : Relayout_LoweringOp<"pad_as_insert_slice"> {
  let summary = "Rewrites `tensor.pad` as an insertion into a filled tensor";
  let description = [{
    Creates a `tensor.empty`, a `linalg.fill` and a `tensor.insert_slice`. If
    the pad's value depends on the indices, the fill is a `linalg.generic` that
    evaluates the region on the border only. A `nofold` pad always gets a new
    buffer.

    A negative amount crops the source. Amounts that are only known at run time
    are clamped for that, unless they are provably not negative or
    `assume_nonnegative` is set.

    ```mlir
    %fill, %insert = transform.relayout.pad_as_insert_slice %pads {assume_nonnegative}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    ```

    #### Return modes

    Consumes `target` and returns the fills and the insertions. A pad that is
    known to keep nothing of its source has no insertion. Fails silenceably, and
    changes nothing, if any target is not a dense `tensor.pad`; sparse ones are
    for `transform.relayout.pad_fold_into_sparse`.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       UnitAttr:$assume_nonnegative);
  let results = (outs TransformHandleTypeInterface:$fill_op,
                      TransformHandleTypeInterface:$insert_slice_op);
}

def LowerAllPacksOp : Relayout_NestedRewriteOp<"lower_all_packs"> {
  let summary = "Lowers every dense pack and unpack under an op";
  let description = [{
    Applies `lower_pack` and `lower_unpack` in time linear in the number of ops.
    It pads only where a pack needs it, lowers those pads too, and keeps every
    result tied to its destination. Ops on sparse tensors are left alone.

    #### Return modes

    Only reads `root`. Fails silenceably, and changes nothing, if the source and
    the result of an op differ in element type.
  }];
}

def LowerAllPadsOp : Relayout_NestedRewriteOp<"lower_all_pads"> {
  let summary = "Lowers every dense `tensor.pad` under an op";
  let description = [{
    Applies `pad_as_insert_slice` in time linear in the number of ops. A pad
    that adds nothing is dropped, unless it is `nofold`. Sparse pads are left
    alone.

    #### Return modes

    Only reads `root`. Fails silenceably, and changes nothing, if the source and
    the result of a pad differ in element type.
  }];
}

def LowerHloPadsOp : Relayout_NestedRewriteOp<"lower_hlo_pads"> {
  let summary = "Rewrites StableHLO's and MHLO's pads as upstream ops";
  let description = [{
    Rewrites each dense `pad` and `dynamic_pad` of `stablehlo` or `mhlo` under
    `root`, itself included. They are matched by name, so the dialects need not
    be registered. Amounts may be `array<i64: ...>` or `dense<...>`, in
    properties or attributes.

    Interior padding becomes a strided `tensor.insert_slice` into a filled
    tensor, and edge padding a `tensor.pad`. Its amounts may be negative, which
    upstream's folder gets wrong: lower or fuse it before canonicalizing.

    #### Return modes

    Only reads `root`. Fails silenceably, and changes nothing, if any pad breaks
    a constraint of the StableHLO specification or its size overflows.
  }];
}

def MatchDenseOp : Op<Transform_Dialect, "relayout.match.dense",
    [MatchOpInterface, SingleOpMatcher, MemoryEffectsOpInterface]> {
  let cppNamespace = "::mlir::relayout";
  let summary = "Matches an op that has no sparse operand or result";
  let description = [{
    A building block of matchers for `transform.foreach_match`.

    #### Return modes

    Only reads `operand_handle`, which must hold one op. Fails silenceably if
    that op uses or defines a sparse tensor.
  }];
  let arguments = (ins TransformHandleTypeInterface:$operand_handle);
  let assemblyFormat = "$operand_handle attr-dict `:` type($operand_handle)";
  let extraClassDeclaration = SingleOpMatcher.extraDeclaration;
}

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
