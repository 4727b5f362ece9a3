cmake_minimum_required(VERSION 4.4)
project(Relayout VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "MLIR transform ops that lower pack, unpack and pad")

include(cmake/CheckCompiler.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RELAYOUT_BUILD_TESTS "Build the unit tests and configure lit" OFF)
option(RELAYOUT_WERROR "Treat compiler warnings as errors" OFF)
option(RELAYOUT_SANITIZE "Build with ASan, UBSan and assertions" OFF)
option(RELAYOUT_INSTALL "Build the tools by default, and install Relayout"
       ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RELAYOUT_WERROR})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(cmake/FindMLIR22.cmake)

add_compile_options(-Wall -Wextra -Wno-unused-parameter)

if(RELAYOUT_SANITIZE)
  # MLIR itself is built without the type information that vptr checks need.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr
                 -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer -UNDEBUG
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

add_subdirectory(include/Relayout)
add_subdirectory(lib)
# The public headers keep to LLVM's standard, so that any MLIR project can include them.
target_compile_features(Relayout PUBLIC cxx_std_17)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(Relayout PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
# As find_package(Relayout) sets it, for a project that fetches this one.
set(Relayout_SCRIPTS_DIR "${PROJECT_SOURCE_DIR}/transform-scripts" CACHE INTERNAL "")

if(RELAYOUT_INSTALL OR RELAYOUT_BUILD_TESTS)
  add_subdirectory(tools)
  include(cmake/ScheduleFiles.cmake)
else()
  add_subdirectory(tools EXCLUDE_FROM_ALL)
endif()
if(RELAYOUT_INSTALL)
  include(cmake/Install.cmake)
endif()
if(RELAYOUT_BUILD_TESTS)
  add_subdirectory(test)
  include(cmake/OpReference.cmake)
endif()
