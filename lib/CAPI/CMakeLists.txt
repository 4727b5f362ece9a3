target_sources(Relayout PRIVATE)
