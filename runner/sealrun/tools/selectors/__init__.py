"""For each test runner, the command that runs only some tests. The records name these and load them on first use."""
