// A compiler with its own opt tool, which uses Relayout in three ways: from a
// transform schedule, as passes, and through a rewriter function.

#include "Relayout/Lowering/Lowering.h"
#include "Relayout/Passes/Passes.h"
#include "Relayout/Registration.h"
#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace {
struct LowerPacks : PassWrapper<LowerPacks, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPacks)

  StringRef getArgument() const override { return "my-lower-packs"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<transform::TransformDialect>();
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    llvm::Error refusal = relayout::lowerPacks(rewriter, getOperation());
    if (failed(relayout::emitRefusal(std::move(refusal))))
      signalPassFailure();
  }
};
} // namespace

static void buildPipeline(OpPassManager &passes) {
  relayout::CPUPassOptions options;
  options.vectorBits = 256;
  passes.addPass(relayout::createCPUPass(options));
  passes.addPass(relayout::createToLLVMPass());
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  bufferization::BufferizationDialect, func::FuncDialect,
                  linalg::LinalgDialect, memref::MemRefDialect,
                  sparse_tensor::SparseTensorDialect, tensor::TensorDialect,
                  transform::TransformDialect>();
  relayout::registerRelayout(registry);

  relayout::registerRelayoutPasses();
  transform::registerTransformPasses();
  PassRegistration<LowerPacks>();
  PassPipelineRegistration<>("my-pipeline", "Compiles for a CPU",
                             buildPipeline);
  return asMainReturnCode(MlirOptMain(argc, argv, "my-opt\n", registry));
}
