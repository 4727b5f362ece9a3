add_subdirectory(relayout-opt)
if(MLIR_ENABLE_EXECUTION_ENGINE)
  add_subdirectory(relayout-run)
endif()
