target_sources(Relayout PRIVATE
  Adapters.cpp
  CodegenOps.cpp
  Extension.cpp
  LoweringOps.cpp
  SparseOps.cpp)
