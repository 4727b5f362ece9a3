add_executable(relayout-opt relayout-opt.cpp)
target_link_libraries(relayout-opt PRIVATE Relayout)
