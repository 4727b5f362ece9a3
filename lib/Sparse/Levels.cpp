#include "Levels.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensorType.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

Value Level::getCoordinate(Emitter &e, ValueRange dimCoordinates) const {
  if (part == Part::WithinBlock)
    return e.rem(dimCoordinates[dim], blockSize);
  return e.div(dimCoordinates[dim], getScale());
}

Value Level::getSize(Emitter &e, ValueRange dimSizes) const {
  if (part == Part::WithinBlock)
    return e.index(blockSize);
  return e.div(e.add(dimSizes[dim], getScale() - 1), getScale());
}

static std::optional<Level> matchLevel(sparse_tensor::LevelType type,
                                       AffineExpr expr) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return Level{type, dim.getPosition(), Level::Part::Whole, 1};
  bool isBlock = expr.getKind() == AffineExprKind::FloorDiv;
  if (!isBlock && expr.getKind() != AffineExprKind::Mod)
    return std::nullopt;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  auto dim = dyn_cast<AffineDimExpr>(binary.getLHS());
  auto size = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!dim || !size || size.getValue() < 1)
    return std::nullopt;
  return Level{type, dim.getPosition(),
               isBlock ? Level::Part::Block : Level::Part::WithinBlock,
               size.getValue()};
}

std::optional<Levels> sparse::getLevels(RankedTensorType type) {
  sparse_tensor::SparseTensorType sparseType(type);
  Levels levels;
  SmallVector<Levels> levelsOfDim(type.getRank());
  for (auto [levelType, expr] :
       llvm::zip_equal(sparseType.getLvlTypes(),
                       sparseType.getExpandedDimToLvl().getResults())) {
    std::optional<Level> level = matchLevel(levelType, expr);
    if (!level)
      return std::nullopt;
    levels.push_back(*level);
    levelsOfDim[level->dim].push_back(*level);
  }
  auto coversDim = [](const Levels &parts) {
    if (parts.size() == 1)
      return parts[0].part == Level::Part::Whole;
    return parts.size() == 2 && parts[0].part == Level::Part::Block &&
           parts[1].part == Level::Part::WithinBlock &&
           parts[0].blockSize == parts[1].blockSize;
  };
  if (!llvm::all_of(levelsOfDim, coversDim))
    return std::nullopt;
  return levels;
}
