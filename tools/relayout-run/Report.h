#ifndef RELAYOUT_TOOLS_RUN_REPORT_H
#define RELAYOUT_TOOLS_RUN_REPORT_H

#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace mlir::relayout::run {

struct Measurement {
  std::string sequence;
  double compileSeconds = 0;
  double seconds = 0;
  int64_t allocatedBytes = 0;
  int64_t leakedBytes = 0;
  std::vector<std::string> mismatches;
};

struct Report {
  void printTable(llvm::raw_ostream &os) const;
  void printJSON(llvm::raw_ostream &os) const;

  std::string function;
  bool isChecked = false;
  /// The size of the results and of the memref arguments that a call changes.
  int64_t writtenBytes = 0;
  double memcpySeconds = 0;
  std::vector<Measurement> measurements;
};

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_REPORT_H
