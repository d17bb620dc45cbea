"""Programs that run inside pods. They import only the standard library, each other and the gate."""
