# A library, so that it is compiled with the same flags as Relayout and can
# share its precompiled header.
add_library(RelayoutRun STATIC
  Arguments.cpp
  Array.cpp
  Execution.cpp
  Frame.cpp
  Heap.cpp
  Npy.cpp
  Payload.cpp
  Program.cpp
  Reference.cpp
  Report.cpp
  Timing.cpp)
target_precompile_headers(RelayoutRun REUSE_FROM Relayout)
set_source_files_properties(Heap.cpp Npy.cpp Program.cpp Report.cpp Timing.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(Program.cpp PROPERTIES
  COMPILE_DEFINITIONS "RELAYOUT_LLVM_LIBRARIES=\"${LLVM_LIBRARY_DIR}\"")
find_package(Threads REQUIRED)
target_link_libraries(RelayoutRun PUBLIC
  Relayout MLIRExecutionEngine MLIRExecutionEngineUtils Threads::Threads)
if(NOT RELAYOUT_LINK_SHARED_MLIR)
  target_link_libraries(RelayoutRun PUBLIC MLIROpenMPToLLVMIRTranslation)
endif()

add_executable(relayout-run relayout-run.cpp)
add_executable(Relayout::relayout-run ALIAS relayout-run)
target_link_libraries(relayout-run PRIVATE RelayoutRun)
