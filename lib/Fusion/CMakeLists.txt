target_sources(Relayout PRIVATE
  Border.cpp
  Buffers.cpp
  Chain.cpp
  FoldConstants.cpp
  FuseChains.cpp
  Link.cpp
  PadInPlace.cpp
  ScalarProgram.cpp
  Symbols.cpp
  Weights.cpp)
