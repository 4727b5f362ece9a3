#include "Report.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace mlir::relayout::run;

static double getGigabytesPerSecond(const Report &report, double seconds) {
  return static_cast<double>(report.writtenBytes) / seconds * 1e-9;
}

static StringRef getVerdict(const Report &report, const Measurement &row) {
  if (!report.isChecked)
    return "unchecked";
  return row.mismatches.empty() ? "match" : "MISMATCH";
}

static std::string formatTime(double seconds) {
  if (seconds >= 1)
    return formatv("{0:f2} s", seconds);
  if (seconds >= 1e-3)
    return formatv("{0:f2} ms", seconds * 1e3);
  return formatv("{0:f2} us", seconds * 1e6);
}

void Report::printTable(raw_ostream &os) const {
  size_t width = StringRef("sequence").size();
  for (const Measurement &row : measurements)
    width = std::max(width, row.sequence.size());
  auto printSpeed = [&](StringRef name, double seconds) {
    os << left_justify(name, width)
       << formatv("{0,12}{1,9:f2}{2,11:f2}", formatTime(seconds),
                  getGigabytesPerSecond(*this, seconds),
                  memcpySeconds / seconds);
  };

  os << formatv("@{0} writes {1:N} bytes\n", function, writtenBytes)
     << left_justify("sequence", width)
     << formatv("{0,12}{1,9}{2,11}{3,17}  values\n", "time", "GB/s",
                "of memcpy", "bytes allocated");
  for (const Measurement &row : measurements) {
    printSpeed(row.sequence, row.seconds);
    os << formatv("{0,17:N}  {1}\n", row.allocatedBytes,
                  getVerdict(*this, row));
  }
  printSpeed("memcpy", memcpySeconds);
  os << "\n";
  for (const Measurement &row : measurements) {
    if (row.leakedBytes)
      os << formatv("{0}: {1:N} bytes are neither freed nor returned\n",
                    row.sequence, row.leakedBytes);
    for (const std::string &mismatch : row.mismatches)
      os << row.sequence << ": " << mismatch << "\n";
  }
}

void Report::printJSON(raw_ostream &os) const {
  auto describeSpeed = [&](double seconds) {
    return json::Object{
        {"seconds", seconds},
        {"gigabytes_per_second", getGigabytesPerSecond(*this, seconds)}};
  };
  json::Array rows;
  for (const Measurement &measurement : measurements) {
    json::Object row = describeSpeed(measurement.seconds);
    row["sequence"] = measurement.sequence;
    row["share_of_memcpy"] = memcpySeconds / measurement.seconds;
    row["compile_seconds"] = measurement.compileSeconds;
    row["bytes_allocated"] = measurement.allocatedBytes;
    row["bytes_leaked"] = measurement.leakedBytes;
    row["values"] = getVerdict(*this, measurement).lower();
    row["mismatches"] = json::Array(measurement.mismatches);
    rows.push_back(std::move(row));
  }
  json::Value report = json::Object{{"function", function},
                                    {"bytes_written", writtenBytes},
                                    {"memcpy", describeSpeed(memcpySeconds)},
                                    {"sequences", std::move(rows)}};
  os << formatv("{0:2}\n", report);
}
