"""The checks that `--full` adds. Each holds its own planning, running and report section."""
