target_sources(Relayout PRIVATE Registration.cpp)
