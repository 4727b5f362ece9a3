find_package(GTest REQUIRED)
add_executable(relayout-unit-tests
  ExprTest.cpp
  LayoutTest.cpp
  Oracle.cpp
  PlanMachine.cpp
  PlanTest.cpp)
target_link_libraries(relayout-unit-tests PRIVATE Relayout GTest::gtest_main)
