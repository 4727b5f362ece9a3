add_library(Relayout STATIC)
add_library(Relayout::Relayout ALIAS Relayout)
add_dependencies(Relayout RelayoutIncGen)
target_include_directories(Relayout PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_include_directories(Relayout SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>"
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
target_link_libraries(Relayout PUBLIC ${RELAYOUT_MLIR_LIBRARIES})

# Parsing MLIR's dialect headers would otherwise be most of each compile.
target_precompile_headers(Relayout PRIVATE
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/SparseTensor/IR/SparseTensor.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Transform/Interfaces/TransformInterfaces.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>)
target_compile_options(Relayout PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

add_subdirectory(Support)
add_subdirectory(Layout)
add_subdirectory(Plan)
add_subdirectory(IR)
add_subdirectory(Lowering)
add_subdirectory(Fusion)
add_subdirectory(Bufferize)
add_subdirectory(Codegen)
add_subdirectory(Sparse)
add_subdirectory(ToLLVM)
add_subdirectory(TransformOps)
add_subdirectory(Passes)
add_subdirectory(CAPI)
add_subdirectory(Plugin)

# Loading the precompiled header takes longer than compiling one of these.
set_property(FILE_SET layout plan TARGET Relayout PROPERTY SKIP_PRECOMPILE_HEADERS ON)
