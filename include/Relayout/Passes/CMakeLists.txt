set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name Generated)
add_public_tablegen_target(RelayoutPassesIncGen)
add_dependencies(RelayoutIncGen RelayoutPassesIncGen)
