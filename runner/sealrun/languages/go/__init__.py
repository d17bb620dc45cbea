"""Go: modules, workspaces and vendored dependencies."""
