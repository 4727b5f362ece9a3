target_sources(Relayout PRIVATE
  Adapters.cpp
  CodegenOps.cpp
  Extension.cpp
  LoweringOps.cpp
  SparseOps.cpp
  ToLLVMOps.cpp)
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_sources(Relayout PRIVATE DebugChecks.cpp)
endif()
