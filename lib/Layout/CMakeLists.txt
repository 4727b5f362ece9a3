target_sources(Relayout PRIVATE Expr.cpp Layout.cpp Ranges.cpp Tiling.cpp)
