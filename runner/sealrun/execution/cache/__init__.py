"""What one run leaves for the next: layers, downloads, compiler caches and results."""
