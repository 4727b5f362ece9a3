# Prints the built-in library as two files for schedule authors. They are not in
# transform-scripts/, because every file there is preloaded.
set(folder "${PROJECT_BINARY_DIR}/share/relayout")
file(MAKE_DIRECTORY "${folder}")
add_custom_command(
  OUTPUT "${folder}/declarations.mlir" "${folder}/self-contained.mlir"
  COMMAND relayout-opt /dev/null --relayout-import-library=declare-only
          -o "${folder}/declarations.mlir"
  COMMAND relayout-opt /dev/null --relayout-import-library
          -o "${folder}/self-contained.mlir"
  DEPENDS relayout-opt
  VERBATIM)
add_custom_target(RelayoutScheduleFiles ALL DEPENDS "${folder}/declarations.mlir")
