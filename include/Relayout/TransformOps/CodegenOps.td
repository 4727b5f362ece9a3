#ifndef RELAYOUT_TRANSFORMOPS_CODEGENOPS_TD
#define RELAYOUT_TRANSFORMOPS_CODEGENOPS_TD

include "Relayout/TransformOps/Base.td"

def FoldConstantsOp : Relayout_NestedRewriteOp<"fold_constants"> {
  let summary = "Evaluates chains of layout ops on constants at compile time";
  let description = [{
    Replaces each chain under `root` (see `fuse_chains`) that starts at a
    constant by one constant of the same kind, inline or `dense_resource`, and
    erases the original if nothing else uses it. A splat stays a splat unless a
    different value pads it. Conversions are evaluated too, if they consist of
    casts, comparisons, selects, rounding and basic arithmetic.

    These are left to run time, after as much of the chain as can be is folded:
    a size or fill that is not constant, any other conversion, a resource with
    no data, and a result that is both more than twice the size of the constant
    and more than `max_growth_bytes` (1 MiB by default) larger.

    #### Return modes

    Only reads `root`. Fails silenceably, with the payload untouched, if the
    data of a resource that feeds a chain does not match the size of its type.
  }];
  let arguments = (ins
    TransformHandleTypeInterface:$root,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$max_growth_bytes);
}

def PadInPlaceOp : Relayout_NestedRewriteOp<"pad_in_place"> {
  let summary = "Has the producer of a pad's source write into the padded tensor";
  let description = [{
    Rewrites each `tensor.pad` under `root` whose source comes from a
    destination-style op that has no other user. The producer, and any op that
    it accumulates onto, write into the interior of the padded tensor, and only
    the border is filled. Handles to the producers stay valid. A pad with an
    amount that may be negative is left alone.

    With `unless_fusable`, so is a pad that `fuse_chains` would merge with its
    producer or its consumer.

    #### Return modes

    Only reads `root`. Always succeeds.
  }];
  let arguments = (ins TransformHandleTypeInterface:$root,
                       UnitAttr:$unless_fusable);
}

def FuseChainsOp : Relayout_NestedRewriteOp<"fuse_chains"> {
  let summary = "Turns each chain of layout ops into one bufferizable move";
  let description = [{
    A chain is any run of `linalg.pack`, `linalg.unpack`, `tensor.pad`,
    `linalg.transpose`, `linalg.copy`, `tensor.expand_shape`,
    `tensor.collapse_shape`, `tensor.cast`, `tensor.extract_slice`,
    `tensor.insert_slice` and single-input elementwise ops. Each chain under
    `root` that rearranges data becomes one `relayout.move`, which One-Shot
    Bufferize can handle and `expand_moves` turns into a single pass. A chain
    that amounts to the identity vanishes. A result that is only inserted or
    materialized somewhere is written straight there.

    A pad whose value depends on the indices moves its interior, and evaluates
    its region on the border only. An insertion in mid-chain moves first what
    it inserts into, then what it inserts, both into the chain's destination.

    A chain is split at a value with other users, after a `nofold` pad, between
    blocks, across a write to a wrapped buffer, after 32 ops (8 if it has many
    ragged edges), and where one large pass could not use vectors while two
    can. The plan remark of
    `expand_moves` says which. Ops of rank above 24, and modules that hold
    sparse tensors, are left alone.

    #### Return modes

    Only reads `root`. Fails silenceably, with the payload untouched, if the
    size of a tensor in bytes overflows 64 bits.
  }];
}

def ExpandMovesOp : Relayout_NestedRewriteOp<"expand_moves",
                                             [AttrSizedOperandSegments]> {
  let summary = "Expands moves on buffers into tuned single-pass loops";
  let description = [{
    Replaces each `relayout.move` under `root` by `scf`, `vector` and `memref`
    ops. It does the same for `linalg.transpose` and `linalg.copy` on buffers,
    and for a `memref.copy` or `linalg.fill` of a strided view. Large work gets
    an outer `scf.forall`. Streaming stores end in an `llvm.fence`, which
    upstream's buffer deallocation rejects, so free buffers first.

    The code is tuned for `vector_bits` and three cache sizes, and is right on
    any machine. Each is an attribute or a param; if it is absent, it comes from
    the DLTI of the enclosing modules (`max_vector_op_width`,
    `L1_cache_size_in_bytes`, and likewise L2 and L3, of device `"CPU"`), else
    from the host. `print_plan` emits a remark on each move with its plan.

    ```mlir
    transform.relayout.expand_moves %module {vector_bits = 256, print_plan}
        : !transform.any_op
    transform.relayout.expand_moves %module vector_bits(%bits : !transform.param<i64>)
        : !transform.any_op
    ```

    #### Return modes

    Only reads its operands. Fails silenceably, with the payload untouched, if a
    move is still on tensors or on a buffer that is not strided, or if a param
    or a DLTI entry is not a usable value.
  }];
  let arguments = (ins
    TransformHandleTypeInterface:$root,
    Optional<TransformParamTypeInterface>:$vector_bits_param,
    Optional<TransformParamTypeInterface>:$l1_bytes_param,
    Optional<TransformParamTypeInterface>:$l2_bytes_param,
    Optional<TransformParamTypeInterface>:$llc_bytes_param,
    OptionalAttr<I64Attr>:$vector_bits,
    OptionalAttr<I64Attr>:$l1_bytes,
    OptionalAttr<I64Attr>:$l2_bytes,
    OptionalAttr<I64Attr>:$llc_bytes,
    UnitAttr:$print_plan);
  let assemblyFormat = [{
    $root oilist(
        `vector_bits` `(` $vector_bits_param `:` type($vector_bits_param) `)`
      | `l1_bytes` `(` $l1_bytes_param `:` type($l1_bytes_param) `)`
      | `l2_bytes` `(` $l2_bytes_param `:` type($l2_bytes_param) `)`
      | `llc_bytes` `(` $llc_bytes_param `:` type($llc_bytes_param) `)`)
    attr-dict `:` type($root)
  }];
  let hasVerifier = 1;
}

#endif // RELAYOUT_TRANSFORMOPS_CODEGENOPS_TD
