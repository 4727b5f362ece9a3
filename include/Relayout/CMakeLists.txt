# TableGen reads its search path from the directory's include directories.
include_directories(${MLIR_INCLUDE_DIRS} "${PROJECT_SOURCE_DIR}/include")
add_custom_target(RelayoutIncGen)
add_subdirectory(IR)
add_subdirectory(TransformOps)
add_subdirectory(Passes)
