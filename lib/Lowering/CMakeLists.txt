target_sources(Relayout PRIVATE
  HloPad.cpp
  Lowering.cpp
  Pack.cpp
  Pad.cpp
  PadRegion.cpp
  TensorBuilder.cpp)
