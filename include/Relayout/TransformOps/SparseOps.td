#ifndef RELAYOUT_TRANSFORMOPS_SPARSEOPS_TD
#define RELAYOUT_TRANSFORMOPS_SPARSEOPS_TD

include "Relayout/TransformOps/Base.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"

def PadFoldIntoSparseOp : Relayout_ReplacingOp<"pad_fold_into_sparse"> {
  let summary = "Removes pads of sparse tensors";
  let description = [{
    Replaces each `tensor.pad` of a sparse tensor, and the consumers that it can
    be folded into, by loops over the source's stored entries. The stock
    `--sparsifier` finishes the result, with its runtime library on or off.

    ```mlir
    transform.relayout.pad_fold_into_sparse %pads : (!transform.any_op) -> ()
    ```

    Consumers with dense outputs are recognised by their indexing maps and
    bodies: convolutions, matrix products, pooling, reductions and elementwise
    ops, named or generic, and conversions to dense. A pad with a dense result
    is a fill and a scatter. For any other use, and under `nofold`, the padded
    tensor is built, in time linear in its entries and dense levels. Amounts
    may be dynamic, and a negative one crops. A unit-stride `tensor.extract_slice`
    on either side of the pad, as tiling leaves, is taken as such a crop.

    #### Meaning

    - Results equal the dense computation's, apart from the order and fusing of
      floating-point sums, and the sparse dialect's rule that an absent entry
      annihilates a product.
    - A border of +0 is absent. Any other pad value, -0.0 included, is stored
      where the tensor is built, and is a separate term in a sum.
    - Absent entries, as zeros, and the border take part in a maximum or minimum.
    - A coordinate or position of a built tensor never wraps. If it is known
      statically not to fit `crdWidth` or `posWidth`, the pad is refused;
      otherwise the emitted code asserts.
    - Nothing leaks or is freed twice. A new tensor that is only read is freed at
      the end of its block. One that the program returns, yields, writes to or
      frees is the program's. A `bufferization.dealloc_tensor` of a pad that is
      never built is erased.

    #### Return modes

    Consumes `target`. Handles to the consumers that are replaced become empty.
    In an action of `transform.foreach_match`, a consumer that directly follows
    its pad is left behind as dead code, since the walk still holds it.

    Fails silenceably, and changes nothing, if any op of `target` is not a sparse
    pad, has a slice encoding or a batch level, or must be built in an encoding
    that cannot hold it.
  }];

  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}

def FoldSparsePadsOp : Relayout_NestedRewriteOp<"fold_sparse_pads"> {
  let summary = "Removes every pad of a sparse tensor under an op";
  let description = [{
    Does what `transform.relayout.pad_fold_into_sparse` does to every sparse pad
    nested in `root`. Dense pads, and all other ops, are left as they are.

    #### Return modes

    Only reads `root`. If a pad is refused, fails silenceably and changes nothing
    under that root.
  }];
}

def MatchSparsePadOp : Op<Transform_Dialect, "relayout.match.sparse_pad", [
    MatchOpInterface, MemoryEffectsOpInterface, SingleOpMatcher]> {
  let cppNamespace = "::mlir::relayout";
  let summary = "Matches a pad of a sparse tensor";
  let description = [{
    Succeeds on a `tensor.pad` whose source or result is sparse, and fails
    silenceably on any other op. Only reads its operand, which holds one op.
  }];

  let arguments = (ins TransformHandleTypeInterface:$operand_handle);
  let assemblyFormat = "$operand_handle attr-dict `:` type($operand_handle)";
  let extraClassDeclaration = SingleOpMatcher.extraDeclaration;
}

#endif // RELAYOUT_TRANSFORMOPS_SPARSEOPS_TD
