target_sources(Relayout PRIVATE ExprEmitter.cpp RelayoutDialect.cpp RelayoutOps.cpp)
