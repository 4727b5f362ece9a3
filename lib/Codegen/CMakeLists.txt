target_sources(Relayout PRIVATE
  BufferMoves.cpp
  Conversion.cpp
  ExpandMoves.cpp
  PlanEmitter.cpp
  Target.cpp)
