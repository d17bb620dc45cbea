"""Commands that look after the machine: its images, its caches and its set-up."""
