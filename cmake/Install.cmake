# The relocatable tree, its CMake package, and the Debian package made from it.
include(CMakePackageConfigHelpers)

target_include_directories(Relayout PUBLIC "$<INSTALL_INTERFACE:include>")
set(installed Relayout RelayoutPlugin relayout-opt)
if(TARGET relayout-run)
  list(APPEND installed relayout-run)
endif()
set_target_properties(${installed} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${installed} EXPORT RelayoutTargets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)

install(DIRECTORY include/ "${PROJECT_BINARY_DIR}/include/" DESTINATION include
  FILES_MATCHING PATTERN "*.h" PATTERN "*.td" PATTERN "*.h.inc"
  PATTERN CMakeFiles EXCLUDE)
install(DIRECTORY transform-scripts "${PROJECT_BINARY_DIR}/share/relayout/"
  DESTINATION share/relayout)
install(FILES LICENSE DESTINATION share/doc/relayout RENAME copyright)

install(EXPORT RelayoutTargets NAMESPACE Relayout:: DESTINATION lib/cmake/Relayout)
configure_package_config_file(cmake/RelayoutConfig.cmake.in
  package/RelayoutConfig.cmake INSTALL_DESTINATION lib/cmake/Relayout)
write_basic_package_version_file(package/RelayoutConfigVersion.cmake
  COMPATIBILITY SemanticVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION lib/cmake/Relayout)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME relayout)
  set(CPACK_PACKAGE_CONTACT "The Relayout project")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libmlir-22-dev, libomp-22-dev, llvm-22-dev, mlir-22-tools")
  include(CPack)
endif()
