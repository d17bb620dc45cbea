"""What the commands do, composed from the packages below."""
