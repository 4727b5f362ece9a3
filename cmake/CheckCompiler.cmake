# Names a compiler that is too old, before it fails deep inside a header.
block()
  set(oldest_GNU 16)
  set(oldest_Clang 22)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
    message(FATAL_ERROR "Relayout needs GCC ${oldest_GNU} or clang ${oldest_Clang}, but "
      "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}. Set CXX, and "
      "configure with --fresh.")
  endif()
endblock()
