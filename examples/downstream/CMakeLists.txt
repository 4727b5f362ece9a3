cmake_minimum_required(VERSION 4.4)
project(Downstream LANGUAGES C CXX)

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23 CACHE STRING "Relayout's headers need 17 or later")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(RELAYOUT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Relayout
    GIT_REPOSITORY "${RELAYOUT_GIT_URL}" GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(Relayout)
else()
  find_package(Relayout 0.1 REQUIRED)
endif()

add_executable(my-opt my-opt.cpp)
target_link_libraries(my-opt PRIVATE Relayout::Relayout)

# Only the C API's own archives: their targets would bring a second, static copy
# of MLIR beside the shared one.
find_package(MLIR REQUIRED CONFIG)
add_executable(from-c from-c.c)
target_link_libraries(from-c PRIVATE
  $<TARGET_FILE:MLIRCAPITransformDialect> $<TARGET_FILE:MLIRCAPIIR>
  Relayout::Relayout)

enable_testing()
set(payload "${PROJECT_SOURCE_DIR}/payload.mlir")
set(libraries "{${Relayout_SCRIPTS_DIR}},{${PROJECT_SOURCE_DIR}/schedule.mlir}")
add_test(NAME schedule COMMAND my-opt "${payload}"
  "--transform-preload-library=transform-library-paths=${libraries}"
  --transform-interpreter=entry-point=my_schedule)
add_test(NAME passes COMMAND my-opt "${payload}" --my-pipeline)
add_test(NAME rewriter COMMAND my-opt "${payload}" --my-lower-packs)
add_test(NAME c COMMAND from-c)
set_tests_properties(schedule passes PROPERTIES
  PASS_REGULAR_EXPRESSION "llvm.shufflevector")
set_tests_properties(rewriter c PROPERTIES
  PASS_REGULAR_EXPRESSION "linalg.transpose")
set_tests_properties(schedule passes rewriter c PROPERTIES
  FAIL_REGULAR_EXPRESSION "error|linalg.pack")
