# Finds MLIR, checks that Relayout can use it, and loads its CMake helpers.
set(advice "Pass -DMLIR_DIR=<prefix of MLIR 22>/lib/cmake/mlir, or install "
           "Debian's libmlir-22-dev, mlir-22-tools and llvm-22-dev.")
find_package(MLIR QUIET CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Relayout needs MLIR 22, and found no MLIR. " ${advice})
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Relayout needs MLIR 22, but ${MLIR_DIR} holds MLIR "
                      "${LLVM_PACKAGE_VERSION}. " ${advice})
endif()
list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# One process must hold one copy of each TypeID, so Relayout links MLIR the way
# its host does.
include(CMakeDependentOption)
cmake_dependent_option(RELAYOUT_LINK_SHARED_MLIR
  "Link libMLIR and libLLVM, not the component libraries" ON
  "TARGET MLIR;TARGET LLVM" OFF)
if(RELAYOUT_LINK_SHARED_MLIR)
  set(RELAYOUT_MLIR_LIBRARIES MLIR LLVM)
else()
  set(RELAYOUT_MLIR_LIBRARIES MLIRRegisterAllDialects MLIRRegisterAllExtensions
                              MLIRRegisterAllPasses MLIROptLib)
endif()
