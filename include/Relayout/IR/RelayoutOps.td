#ifndef RELAYOUT_IR_RELAYOUTOPS_TD
#define RELAYOUT_IR_RELAYOUTOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Relayout_Dialect : Dialect {
  let name = "relayout";
  let cppNamespace = "::mlir::relayout";
  let summary = "Carries a fused layout change across bufferization";
}

def Relayout_MoveOp : Op<Relayout_Dialect, "move", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Writes each element of `dest` from `source` or from a fill";
  let description = [{
    `transform.relayout.fuse_chains` makes this op, One-Shot Bufferize takes it
    to buffers, and `transform.relayout.expand_moves` turns it into loops.

    The dimensions of the maps are the indices of a `dest` element; their
    symbols are `sizes`, which are never negative, and then `amounts`. Guard `k`
    holds where `0 <= guards[k] < limits[k]`. The first guard that fails decides
    the element: `outside[k]` is the number of its fill, or -1 to keep what
    `dest` held. Where all hold, the element is `source[indices]`, passed
    through the region if there is one. `source` and `dest` do not overlap.
  }];

  let arguments = (ins
    AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$source,
    AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$dest,
    Variadic<Index>:$sizes,
    Variadic<Index>:$amounts,
    Variadic<AnyType>:$fills,
    AffineMapAttr:$source_shape,
    AffineMapAttr:$shape,
    AffineMapAttr:$indices,
    AffineMapAttr:$guards,
    AffineMapAttr:$limits,
    DenseI32ArrayAttr:$outside,
    OptionalAttr<StrAttr>:$split_reason);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let regions = (region MaxSizedRegion<1>:$conversion);

  let builders = [
    OpBuilder<(ins "Value":$source, "Value":$dest, "const Layout &":$layout,
                   "ValueRange":$sizes, "ValueRange":$amounts,
                   "ValueRange":$fills)>
  ];
  let assemblyFormat = [{
    $source `:` type($source) `into` $dest `:` type($dest)
    (`sizes` `(` $sizes^ `)`)? (`amounts` `(` $amounts^ `)`)?
    (`fills` `(` $fills^ `:` type($fills) `)`)?
    (`convert` $conversion^)? attr-dict (`->` type($result)^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Layout getLayout();
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Relayout_YieldOp : Op<Relayout_Dialect, "yield", [
    Pure, ReturnLike, Terminator, HasParent<"MoveOp">]> {
  let summary = "Gives the converted element of a `relayout.move`";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif // RELAYOUT_IR_RELAYOUTOPS_TD
