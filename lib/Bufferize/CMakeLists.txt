target_sources(Relayout PRIVATE
  BufferFlow.cpp
  Bufferize.cpp
  ControlFlow.cpp
  Deallocation.cpp
  Views.cpp)
