#include "Timing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <condition_variable>
#include <cstring>
#include <malloc.h>
#include <print>

using namespace mlir::relayout;
using namespace mlir::relayout::run;

/// Long enough for a job to own the cache again after the others' turns.
static constexpr double turnSeconds = 0.005;
static constexpr std::chrono::seconds reportInterval(2);

static double timeCalls(const std::function<void()> &job, int64_t calls) {
  Stopwatch watch;
  for (int64_t i = 0; i < calls; ++i)
    job();
  return watch.getSeconds();
}

std::vector<double> run::timeInTurns(llvm::ArrayRef<std::function<void()>> jobs,
                                     double totalSeconds) {
#ifdef __GLIBC__
  // Freed memory stays mapped, as in a long-running process; otherwise every
  // call that allocates would time the kernel's page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
  std::vector<int64_t> calls(jobs.size(), 1);
  for (auto [job, count] : llvm::zip(jobs, calls))
    while (timeCalls(job, count) < turnSeconds)
      count *= 2;

  std::vector<std::vector<double>> samples(jobs.size());
  Stopwatch watch;
  do {
    for (auto [job, count, seconds] : llvm::zip(jobs, calls, samples))
      seconds.push_back(timeCalls(job, count) / static_cast<double>(count));
  } while (watch.getSeconds() < totalSeconds);

  std::vector<double> medians;
  for (std::vector<double> &seconds : samples) {
    llvm::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

std::function<void()> run::makeMemcpyJob(size_t bytes, size_t pieceBytes) {
  auto allocate = [&] {
    std::shared_ptr buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
        bytes, "", llvm::Align(64));
    std::memset(buffer->getBufferStart(), 1, bytes);
    return buffer;
  };
  return [from = allocate(), to = allocate(), bytes, pieceBytes] {
    for (size_t done = 0; done < bytes; done += pieceBytes)
      std::memcpy(to->getBufferStart() + done, from->getBufferStart() + done,
                  std::min(pieceBytes, bytes - done));
  };
}

Progress::Progress() : reporter(std::bind_front(&Progress::report, this)) {}

void Progress::setStep(const llvm::Twine &description) {
  std::scoped_lock lock(mutex);
  step = description.str();
}

void Progress::report(const std::stop_token &stop) {
  Stopwatch watch;
  std::condition_variable_any wake;
  std::unique_lock lock(mutex);
  while (!wake.wait_for(lock, stop, reportInterval,
                        [&] { return stop.stop_requested(); }))
    std::println(stderr, "[{:3.0f} s] {}", watch.getSeconds(), step);
}
