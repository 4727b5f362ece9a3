add_executable(relayout-opt relayout-opt.cpp)
add_executable(Relayout::relayout-opt ALIAS relayout-opt)
target_link_libraries(relayout-opt PRIVATE Relayout)
