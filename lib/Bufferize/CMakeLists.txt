target_sources(Relayout PRIVATE
  BufferFlow.cpp
  Bufferize.cpp
  Deallocation.cpp
  Views.cpp)
