# Finds MLIR, checks that Relayout can use it, and loads its CMake helpers.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "Relayout needs MLIR 22, but ${MLIR_DIR} holds MLIR ${LLVM_PACKAGE_VERSION}. "
    "Pass -DMLIR_DIR=<prefix of MLIR 22>/lib/cmake/mlir.")
endif()
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)
