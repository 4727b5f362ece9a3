#include "Relayout/IR/RelayoutOps.h"
#include "Relayout/Passes/UpstreamModels.h"
#include "Relayout/Registration.h"
#include "Relayout/TransformOps/CodegenOps.h"
#include "Relayout/TransformOps/LoweringOps.h"
#include "Relayout/TransformOps/SparseOps.h"
#include "Relayout/TransformOps/ToLLVMOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
class Extension : public transform::TransformDialectExtension<Extension> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  using Base::Base;

  void init() {
    declareGenerated<
        affine::AffineDialect, arith::ArithDialect,
        bufferization::BufferizationDialect, cf::ControlFlowDialect,
        complex::ComplexDialect, func::FuncDialect, linalg::LinalgDialect,
        LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
        omp::OpenMPDialect, RelayoutDialect, scf::SCFDialect,
        sparse_tensor::SparseTensorDialect, tensor::TensorDialect,
        ub::UBDialect, vector::VectorDialect>();

    registerTransformOps<
#define GET_OP_LIST
#include "Relayout/TransformOps/LoweringOps.cpp.inc"
        >();
    registerTransformOps<
#define GET_OP_LIST
#include "Relayout/TransformOps/SparseOps.cpp.inc"
        >();
    registerTransformOps<
#define GET_OP_LIST
#include "Relayout/TransformOps/CodegenOps.cpp.inc"
        >();
    registerTransformOps<
#define GET_OP_LIST
#include "Relayout/TransformOps/ToLLVMOps.cpp.inc"
        >();
  }

private:
  template <typename... Dialects>
  void declareGenerated() {
    (declareGeneratedDialect<Dialects>(), ...);
  }
};
} // namespace

void relayout::registerRelayout(DialectRegistry &registry) {
  registry.insert<RelayoutDialect>();
  registerUpstreamModels(registry);
  registry.addExtensions<Extension>();
}
