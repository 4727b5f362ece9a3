#include "Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::relayout;

static omp::LoopNestOperands getBounds(RewriterBase &rewriter,
                                       scf::ForallOp loop) {
  omp::LoopNestOperands bounds;
  bounds.loopLowerBounds = loop.getLowerBound(rewriter);
  bounds.loopUpperBounds = loop.getUpperBound(rewriter);
  bounds.loopSteps = loop.getStep(rewriter);
  bounds.collapseNumLoops = rewriter.getI64IntegerAttr(loop.getRank());
  return bounds;
}

static Value buildTripCount(RewriterBase &rewriter, Location loc,
                            const omp::LoopNestOperands &bounds) {
  Value total = arith::ConstantIndexOp::create(rewriter, loc, 1);
  for (auto [lower, upper, step] : llvm::zip_equal(
           bounds.loopLowerBounds, bounds.loopUpperBounds, bounds.loopSteps)) {
    Value end = rewriter.createOrFold<arith::MaxSIOp>(loc, lower, upper);
    Value length = rewriter.createOrFold<arith::SubIOp>(loc, end, lower);
    Value trips = rewriter.createOrFold<arith::CeilDivUIOp>(loc, length, step);
    total = rewriter.createOrFold<arith::MulIOp>(loc, total, trips);
  }
  return total;
}

/// libomp starts each thread on the same share as a static schedule would, so
/// data stays in its cache, and lets one that is done steal from a slower one.
static void allowStealing(RewriterBase &rewriter, omp::WsloopOp share,
                          Value trips) {
  constexpr int64_t kMaxChunks = 1024;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(share->getParentOp());
  Location loc = share.getLoc();
  Value chunk = rewriter.createOrFold<arith::CeilDivUIOp>(
      loc, trips, arith::ConstantIndexOp::create(rewriter, loc, kMaxChunks));
  share.setScheduleKind(omp::ClauseScheduleKind::Dynamic);
  share.setScheduleMod(omp::ScheduleModifier::nonmonotonic);
  share.getScheduleChunkMutable().assign(
      rewriter.createOrFold<arith::IndexCastOp>(loc, rewriter.getI64Type(),
                                                chunk));
}

static void replaceWithOpenMP(RewriterBase &rewriter, scf::ForallOp loop,
                              const omp::LoopNestOperands &bounds,
                              Value trips) {
  Location loc = loop.getLoc();
  rewriter.setInsertionPoint(loop);
  auto team = omp::ParallelOp::create(rewriter, loc);
  rewriter.createBlock(&team.getRegion());
  auto share = omp::WsloopOp::create(rewriter, loc);
  // The end of the parallel region is a barrier already.
  share.setNowait(true);
  allowStealing(rewriter, share, trips);
  omp::TerminatorOp::create(rewriter, loc);

  rewriter.createBlock(&share.getRegion());
  auto nest = omp::LoopNestOp::create(rewriter, loc, bounds);
  rewriter.setInsertionPoint(loop.getTerminator());
  rewriter.replaceOpWithNewOp<omp::YieldOp>(loop.getTerminator(), ValueRange());
  nest.getRegion().takeBody(loop.getRegion());
  rewriter.eraseOp(loop);
}

/// Starting a team costs microseconds, which a single iteration cannot win
/// back. That case keeps an `scf.forall`, to be made sequential.
static void distribute(RewriterBase &rewriter, scf::ForallOp loop) {
  rewriter.setInsertionPoint(loop);
  omp::LoopNestOperands bounds = getBounds(rewriter, loop);
  Value trips = buildTripCount(rewriter, loop.getLoc(), bounds);
  Value several = rewriter.createOrFold<arith::CmpIOp>(
      loop.getLoc(), arith::CmpIPredicate::ugt, trips,
      arith::ConstantIndexOp::create(rewriter, loop.getLoc(), 1));
  std::optional<int64_t> known = getConstantIntValue(several);
  if (known == 0)
    return;
  if (!known) {
    auto branch = scf::IfOp::create(rewriter, loop.getLoc(), several,
                                    /*withElseRegion=*/true);
    rewriter.setInsertionPoint(branch.elseYield());
    // With its indices known, the copy needs fewer registers.
    auto single = cast<scf::ForallOp>(rewriter.clone(*loop));
    rewriter.replaceAllUsesWith(single.getInductionVars(),
                                bounds.loopLowerBounds);
    rewriter.moveOpBefore(loop, branch.thenYield());
  }
  replaceWithOpenMP(rewriter, loop, bounds, trips);
}

/// A loop body's stack buffers end with the iteration, but the branches that
/// loops become would pile them up. Each thread gets one, made once.
static void hoistStackBuffers(ModuleOp module) {
  module.walk([](memref::AllocaOp buffer) {
    if (buffer->getNumOperands() != 0)
      return;
    Operation *outermost = buffer;
    while (isa<scf::ForOp, scf::IfOp, omp::LoopNestOp, omp::WsloopOp>(
        outermost->getParentOp()))
      outermost = outermost->getParentOp();
    if (outermost != buffer)
      buffer->moveBefore(outermost);
  });
}

LogicalResult relayout::lowerForalls(ModuleOp module, Threading threading) {
  IRRewriter rewriter(module.getContext());
  if (threading == Threading::OpenMP) {
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<omp::ParallelOp>(op))
        return WalkResult::skip();
      auto loop = dyn_cast<scf::ForallOp>(op);
      if (!loop)
        return WalkResult::advance();
      distribute(rewriter, loop);
      return WalkResult::skip();
    });
  }
  WalkResult result = module.walk([&](scf::ForallOp loop) {
    return WalkResult(scf::forallToForLoop(rewriter, loop));
  });
  hoistStackBuffers(module);
  return failure(result.wasInterrupted());
}
