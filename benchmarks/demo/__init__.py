"""What scripts/demo runs once the plugin is built."""
