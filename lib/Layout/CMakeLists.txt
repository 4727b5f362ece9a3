target_sources(Relayout PRIVATE Tiling.cpp)
