# Makes build/docs/ops.md from TableGen. The target update-op-reference copies it
# into docs/, and a test checks that the two agree.
set(folder "${PROJECT_BINARY_DIR}/docs")
set(headers "${PROJECT_SOURCE_DIR}/include/Relayout")
set(parts title.md)
file(CONFIGURE OUTPUT "${folder}/title.md" CONTENT [[
# Op reference

Generated from TableGen by `cmake --build build --target update-op-reference`.
]])

macro(add_section title definitions)
  set(file "${definitions}")
  cmake_path(GET file STEM name)
  file(CONFIGURE OUTPUT "${folder}/${name}-title.md" CONTENT "\n## ${title}\n\n")
  list(APPEND parts ${name}-title.md ${name}.md)
  list(APPEND commands COMMAND ${MLIR_TABLEGEN_EXE} -gen-op-doc -o ${name}.md
       -I "${headers}/.." -I "${MLIR_INCLUDE_DIRS}" "${headers}/${definitions}")
endmacro()

add_section("Lowering to tensor and linalg ops" TransformOps/LoweringOps.td)
add_section("Fusion and code generation" TransformOps/CodegenOps.td)
add_section("Sparse pads" TransformOps/SparseOps.td)
add_section("Lowering to LLVM" TransformOps/ToLLVMOps.td)
add_section("The op between fusion and code generation" IR/RelayoutOps.td)

file(GLOB_RECURSE definitions CONFIGURE_DEPENDS "${headers}/*.td")
add_custom_command(OUTPUT "${folder}/ops.md"
  ${commands}
  COMMAND "${CMAKE_COMMAND}" -E cat ${parts} > ops.md
  DEPENDS ${definitions} "${CMAKE_CURRENT_LIST_FILE}"
  WORKING_DIRECTORY "${folder}"
  VERBATIM)
add_custom_target(RelayoutOpReference ALL DEPENDS "${folder}/ops.md")
add_custom_target(update-op-reference
  COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/ops.md" "${PROJECT_SOURCE_DIR}/docs/ops.md"
  VERBATIM)
add_dependencies(update-op-reference RelayoutOpReference)
