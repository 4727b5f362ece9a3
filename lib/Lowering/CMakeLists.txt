target_sources(Relayout PRIVATE
  Expansion.cpp
  HloPad.cpp
  Lowering.cpp
  Pack.cpp
  Pad.cpp
  PadRegion.cpp
  TensorBuilder.cpp)
