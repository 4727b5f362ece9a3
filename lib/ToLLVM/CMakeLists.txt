target_sources(Relayout PRIVATE Conversions.cpp Forall.cpp ToLLVM.cpp)
