target_sources(Relayout PRIVATE Target.cpp)
