add_library(RelayoutPlugin MODULE Plugin.cpp)
add_library(Relayout::RelayoutPlugin ALIAS RelayoutPlugin)
set_target_properties(RelayoutPlugin PROPERTIES PREFIX "")
target_compile_definitions(RelayoutPlugin PRIVATE RELAYOUT_VERSION="${PROJECT_VERSION}")
if(RELAYOUT_LINK_SHARED_MLIR)
  target_link_libraries(RelayoutPlugin PRIVATE Relayout)
else()
  # The host exports its copy of MLIR; a second one would have its own TypeIDs.
  add_dependencies(RelayoutPlugin Relayout)
  target_link_libraries(RelayoutPlugin PRIVATE "$<TARGET_FILE:Relayout>")
  target_include_directories(RelayoutPlugin SYSTEM PRIVATE
    "$<TARGET_PROPERTY:Relayout,INTERFACE_INCLUDE_DIRECTORIES>")
endif()
