"""The entries of the table that take more than a template. Each function fills in one `Use`."""
