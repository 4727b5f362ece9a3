#include "Steps.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/OpenMPToLLVM/ConvertOpenMPToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::relayout;

/// Upstream compares the lanes of a mask with its bound either in 32 bits,
/// which is wrong from 2^31 up, or in 64, which is slow. A clamped bound allows
/// the first.
static void narrowMask(RewriterBase &rewriter, vector::CreateMaskOp mask) {
  VectorType type = mask.getVectorType();
  if (type.getRank() != 1 || type.isScalable() ||
      getConstantIntValue(mask.getOperand(0)))
    return;
  rewriter.setInsertionPoint(mask);
  ImplicitLocOpBuilder b(mask.getLoc(), rewriter);
  auto laneCount = static_cast<int32_t>(type.getNumElements());
  Value bound = arith::MinSIOp::create(
      b, mask.getOperand(0), arith::ConstantIndexOp::create(b, laneCount));
  bound =
      arith::MaxSIOp::create(b, bound, arith::ConstantIndexOp::create(b, 0));
  bound = arith::IndexCastOp::create(b, b.getI32Type(), bound);
  Value lanes = arith::ConstantOp::create(
      b, b.getI32VectorAttr(llvm::to_vector(llvm::seq(laneCount))));
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(
      mask, arith::CmpIPredicate::slt, lanes,
      vector::BroadcastOp::create(b, lanes.getType(), bound));
}

/// Every pass walks the whole module, so the rarely needed ones run only if
/// `present` has the name of their op or dialect.
static void addPasses(PassManager &passes, const llvm::StringSet<> &present) {
  if (present.contains("bufferization"))
    passes.addPass(createConvertBufferizationToMemRefPass());
  if (present.contains("linalg"))
    passes.addPass(createConvertLinalgToLoopsPass());
  if (present.contains("vector.multi_reduction"))
    passes.addNestedPass<func::FuncOp>(
        vector::createLowerVectorMultiReductionPass());
  if (present.contains("vector.mask"))
    passes.addNestedPass<func::FuncOp>(vector::createLowerVectorMaskPass());
  if (present.contains("vector.transfer_read") ||
      present.contains("vector.transfer_write") ||
      present.contains("vector.print"))
    passes.addPass(createConvertVectorToSCFPass(
        VectorTransferToSCFOptions().enableFullUnroll()));
  if (present.contains("memref.realloc"))
    passes.addPass(memref::createExpandReallocPass());
  if (present.contains("complex"))
    passes.addPass(createConvertComplexToStandardPass());
  if (present.contains("math.ipowi"))
    passes.addPass(createConvertMathToFuncs());
  if (present.contains("math") || present.contains("complex")) {
    passes.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
    passes.addPass(createConvertMathToLibmPass());
  }
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());

  ConvertVectorToLLVMPassOptions vectors;
  vectors.force32BitVectorIndices = false;
  vectors.vectorContractLowering = vector::VectorContractLowering::OuterProduct;
  passes.addPass(createConvertVectorToLLVMPass(vectors));
  passes.addPass(createSCFToControlFlowPass());
}

/// What `convert-to-llvm` does, without needing the host to have registered
/// each dialect's conversion interface.
static LogicalResult convertRemainingDialects(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  LLVMConversionTarget target(*context);
  RewritePatternSet patterns(context);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  cf::populateAssertToLLVMConversionPattern(types, patterns);
  index::populateIndexToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);
  populateComplexToLLVMConversionPatterns(types, patterns,
                                          complex::ComplexRangeFlags::improved);
  populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  populateOpenMPToLLVMConversionPatterns(types, patterns);
  configureOpenMPToLLVMConversionLegality(target, types);
  return applyPartialConversion(module, target, std::move(patterns));
}

LogicalResult relayout::convertToLLVMDialect(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](vector::CreateMaskOp mask) { narrowMask(rewriter, mask); });

  llvm::StringSet<> present;
  module.walk([&](Operation *op) {
    if (present.insert(op->getName().getStringRef()).second)
      present.insert(op->getName().getDialectNamespace());
  });
  PassManager passes(module->getName());
  // The caller verifies the result, once.
  passes.enableVerifier(false);
  addPasses(passes, present);
  if (failed(passes.run(module)) || failed(convertRemainingDialects(module)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}
