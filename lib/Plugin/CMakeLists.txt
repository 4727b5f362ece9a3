add_library(RelayoutPlugin MODULE Plugin.cpp)
set_target_properties(RelayoutPlugin PROPERTIES PREFIX "")
target_compile_definitions(RelayoutPlugin PRIVATE RELAYOUT_VERSION="${PROJECT_VERSION}")
target_link_libraries(RelayoutPlugin PRIVATE Relayout)
