"""Real models, exported from PyTorch, through Relayout and through upstream alone."""
