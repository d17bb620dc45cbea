"""What no repair may do. Each rule reads the change itself, never what its maker says of it."""
