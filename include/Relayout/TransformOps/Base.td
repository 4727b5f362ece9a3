#ifndef RELAYOUT_TRANSFORMOPS_BASE_TD
#define RELAYOUT_TRANSFORMOPS_BASE_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/IR/TransformTypes.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Relayout_TransformOp<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "relayout." # mnemonic,
         traits # [DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let cppNamespace = "::mlir::relayout";
}

// Consumes the handle to the ops that it replaces.
class Relayout_ReplacingOp<string mnemonic, list<Trait> traits = []>
    : Relayout_TransformOp<mnemonic, traits # [FunctionalStyleTransformOpTrait,
                                               MemoryEffectsOpInterface]>;

// Rewrites what is nested under `root`, whose handle stays valid.
class Relayout_NestedRewriteOp<string mnemonic, list<Trait> traits = []>
    : Relayout_TransformOp<mnemonic, traits # [
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = (ins TransformHandleTypeInterface:$root);
  let assemblyFormat = "$root attr-dict `:` type($root)";
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      transform::onlyReadsHandle(getOperation()->getOpOperands(), effects);
      transform::modifiesPayload(effects);
    }
  }];
}

#endif // RELAYOUT_TRANSFORMOPS_BASE_TD
