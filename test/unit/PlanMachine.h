#ifndef RELAYOUT_TEST_UNIT_PLANMACHINE_H
#define RELAYOUT_TEST_UNIT_PLANMACHINE_H

#include "Oracle.h"
#include "Relayout/Plan/Plan.h"

#include <map>

namespace mlir::relayout::test {

/// Runs a plan, and throws if it does anything that a real machine might punish
/// only now and then: touching a gap between rows, writing one element from two
/// threads, or a streaming store that is misaligned or never fenced.
class PlanMachine {
public:
  PlanMachine(const Request &request, const Bindings &bindings);

  /// The destination afterwards, in row-major order.
  Elements run(const Plan &plan);

private:
  struct Written {
    int64_t value = kDirt, part = -1;
  };

  void run(const Nodes &nodes);
  void run(const Kernel &kernel);
  void run(const Loop &loop);
  void run(const Parallel &parallel);
  void run(const Branch &branch);
  void run(const Fence &) { isFenced = true; }
  void store(const Step &step, const Elements &value);
  bool holds(const Step &step, int64_t lane) const;
  void expectFence() const;
  int64_t get(const Expr &e) const { return bindings.evaluate(e, axes); }

  const Request &request;
  const Bindings &bindings;
  /// By offset; only the operands' own elements are present.
  std::map<int64_t, int64_t> source;
  std::map<int64_t, Written> destination;
  Indices destinationOrder;
  Indices axes = Indices(256);
  int64_t part = 0;
  bool isFenced = true;
};

} // namespace mlir::relayout::test

#endif // RELAYOUT_TEST_UNIT_PLANMACHINE_H
