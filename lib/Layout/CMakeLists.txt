target_sources(Relayout PRIVATE FILE_SET layout TYPE SOURCES FILES
  Expr.cpp Layout.cpp Ranges.cpp Tiling.cpp)
