// Each pass runs its sequence from the built-in library, so the two cannot
// drift apart.

#include "Relayout/Passes/Passes.h"

#include "Relayout/Passes/Library.h"
#include "Relayout/Registration.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::relayout {
#define GEN_PASS_DEF_LOWERPASS
#define GEN_PASS_DEF_CPUPASS
#define GEN_PASS_DEF_CPUPREPAREPASS
#define GEN_PASS_DEF_CPUEMITPASS
#define GEN_PASS_DEF_SPARSEPASS
#define GEN_PASS_DEF_TOLLVMPASS
#define GEN_PASS_DEF_IMPORTLIBRARYPASS
#define GEN_PASS_REGISTRATION
#include "Relayout/Passes/Passes.h.inc"
} // namespace mlir::relayout

using namespace mlir;
using namespace mlir::relayout;

static void addLibraryDialects(DialectRegistry &registry) {
  registry.insert<transform::TransformDialect>();
  registerRelayout(registry);
}

namespace {
template <typename Base>
class SequencePass : public Base {
public:
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    addLibraryDialects(registry);
  }

  LogicalResult initialize(MLIRContext *context) override {
    library = std::make_shared<OwningOpRef<ModuleOp>>(parseLibrary(context));
    return *library ? customize(**library) : failure();
  }

  void runOnOperation() override {
    if (failed(applySequence(this->getOperation(), getSequence(), **library)))
      this->signalPassFailure();
  }

private:
  virtual StringRef getSequence() const = 0;
  virtual LogicalResult customize(ModuleOp library) const { return success(); }

  /// Shared with the copies of this pass that other threads run.
  std::shared_ptr<OwningOpRef<ModuleOp>> library;
};

/// Hands its options to the op that emits code.
template <typename Base>
class TunedPass : public SequencePass<Base> {
public:
  using SequencePass<Base>::SequencePass;

private:
  LogicalResult customize(ModuleOp library) const override {
    Builder builder(library.getContext());
    WalkResult result = library.walk([&](Operation *op) -> WalkResult {
      if (op->getName().getStringRef() != "transform.relayout.expand_moves")
        return success();
      for (auto [name, value] : {std::pair("vector_bits", &this->vectorBits),
                                 std::pair("l1_bytes", &this->l1Bytes),
                                 std::pair("l2_bytes", &this->l2Bytes),
                                 std::pair("llc_bytes", &this->llcBytes)})
        if (*value != 0)
          op->setAttr(name, builder.getI64IntegerAttr(*value));
      if (this->printPlan)
        op->setAttr("print_plan", builder.getUnitAttr());
      return op->getName().verifyInvariants(op);
    });
    return failure(result.wasInterrupted());
  }
};

struct LowerPass : SequencePass<relayout::impl::LowerPassBase<LowerPass>> {
  StringRef getSequence() const override { return "relayout_lower"; }
};

struct CPUPass : TunedPass<relayout::impl::CPUPassBase<CPUPass>> {
  using TunedPass::TunedPass;
  StringRef getSequence() const override { return "relayout_cpu"; }
};

struct CPUPreparePass
    : SequencePass<relayout::impl::CPUPreparePassBase<CPUPreparePass>> {
  StringRef getSequence() const override { return "relayout_cpu_prepare"; }
};

struct CPUEmitPass : TunedPass<relayout::impl::CPUEmitPassBase<CPUEmitPass>> {
  using TunedPass::TunedPass;
  StringRef getSequence() const override { return "relayout_cpu_emit"; }
};

struct SparsePass : SequencePass<relayout::impl::SparsePassBase<SparsePass>> {
  StringRef getSequence() const override { return "relayout_sparse"; }
};

struct ToLLVMPass : SequencePass<relayout::impl::ToLLVMPassBase<ToLLVMPass>> {
  using SequencePass::SequencePass;
  StringRef getSequence() const override {
    return openMP ? "relayout_to_llvm_openmp" : "relayout_to_llvm";
  }
};

struct ImportLibraryPass
    : relayout::impl::ImportLibraryPassBase<ImportLibraryPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    addLibraryDialects(registry);
  }

  void runOnOperation() override {
    if (failed(importLibrary(getOperation(), declareOnly)))
      signalPassFailure();
  }
};
} // namespace

void relayout::registerRelayoutPasses() { registerGeneratedPasses(); }
