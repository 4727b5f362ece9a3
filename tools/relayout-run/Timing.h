#ifndef RELAYOUT_TOOLS_RUN_TIMING_H
#define RELAYOUT_TOOLS_RUN_TIMING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace mlir::relayout::run {

class Stopwatch {
public:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

/// The median seconds that one call of each job takes. The jobs take turns, so
/// that a change in the machine's load or clock touches them alike.
std::vector<double> timeInTurns(llvm::ArrayRef<std::function<void()>> jobs,
                                double totalSeconds);

/// A job that copies `bytes` between two buffers of its own, with one call
/// for each piece.
std::function<void()> makeMemcpyJob(size_t bytes, size_t pieceBytes);

/// Says on standard error, every few seconds, what a long run is doing.
class Progress {
public:
  Progress();
  void setStep(const llvm::Twine &description);

private:
  void report(const std::stop_token &stop);

  std::mutex mutex;
  std::string step;
  std::jthread reporter;
};

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_TIMING_H
