# Library.cpp holds the scripts, so that a compiler need not ship or find them.
file(GLOB scripts CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/transform-scripts/*.mlir")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
set(entries "")
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  file(READ "${script}" text)
  string(APPEND entries "{\"transform-scripts/${name}\", R\"mlir(${text})mlir\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/include/Relayout/Passes/Scripts.inc"
     CONTENT "@entries@" @ONLY)

target_sources(Relayout PRIVATE Library.cpp Passes.cpp UpstreamModels.cpp)
