target_sources(Relayout PRIVATE
  Build.cpp
  Consumer.cpp
  Contraction.cpp
  ContractionKernel.cpp
  Emitter.cpp
  FoldPad.cpp
  InPlace.cpp
  Levels.cpp
  Lifetime.cpp
  PaddedView.cpp
  Scatter.cpp
  Sites.cpp
  Storage.cpp)
