add_subdirectory(relayout-opt)
