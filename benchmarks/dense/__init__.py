"""Dense layout changes through Relayout and its peers."""
