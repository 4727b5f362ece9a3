target_sources(Relayout PRIVATE Refusal.cpp)
