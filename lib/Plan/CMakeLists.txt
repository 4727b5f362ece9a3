target_sources(Relayout PRIVATE FILE_SET plan TYPE SOURCES FILES
  Apply.cpp
  Blocking.cpp
  KernelBuilder.cpp
  Nest.cpp
  Plan.cpp
  Refine.cpp
  RowTile.cpp
  Run.cpp
  Schedule.cpp
  Space.cpp
  Stream.cpp
  Tile.cpp
  TileKernel.cpp
  TileWriter.cpp
  Traversal.cpp
  Version.cpp)
