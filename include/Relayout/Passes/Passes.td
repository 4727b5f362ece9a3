#ifndef RELAYOUT_PASSES_PASSES_TD
#define RELAYOUT_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar tuningOptions = [
  Option<"vectorBits", "vector-bits", "int64_t", "0",
         "The vector width to tune for (0: from DLTI, or the host's)">,
  Option<"l1Bytes", "l1-bytes", "int64_t", "0",
         "The size of the level 1 data cache (0: likewise)">,
  Option<"l2Bytes", "l2-bytes", "int64_t", "0",
         "The size of the level 2 cache (0: likewise)">,
  Option<"llcBytes", "llc-bytes", "int64_t", "0",
         "The size of the last-level cache (0: likewise)">,
  Option<"printPlan", "print-plan", "bool", "false",
         "Emit the plan of each move as a remark">
];

def LowerPass : Pass<"relayout-lower"> {
  let summary = "Runs @relayout_lower";
}

def CPUPass : Pass<"relayout-cpu", "::mlir::ModuleOp"> {
  let summary = "Runs @relayout_cpu";
  let options = tuningOptions;
}

def CPUPreparePass : Pass<"relayout-cpu-prepare", "::mlir::ModuleOp"> {
  let summary = "Runs @relayout_cpu_prepare, before your bufferization";
}

def CPUEmitPass : Pass<"relayout-cpu-emit"> {
  let summary = "Runs @relayout_cpu_emit, after your bufferization";
  let options = tuningOptions;
}

def SparsePass : Pass<"relayout-sparse", "::mlir::ModuleOp"> {
  let summary = "Runs @relayout_sparse";
}

def ToLLVMPass : Pass<"relayout-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Runs @relayout_to_llvm";
  let options = [
    Option<"openMP", "openmp", "bool", "false",
           "Run @relayout_to_llvm_openmp instead">
  ];
}

def ImportLibraryPass : Pass<"relayout-import-library", "::mlir::ModuleOp"> {
  let summary = "Adds Relayout's sequences to a schedule module";
  let options = [
    Option<"declareOnly", "declare-only", "bool", "false",
           "Add declarations, for a library that is preloaded">
  ];
}

#endif // RELAYOUT_PASSES_PASSES_TD
