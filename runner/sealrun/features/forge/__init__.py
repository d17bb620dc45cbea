"""What the GitHub Action and the GitLab job do: choose how far to trust a commit, find its approval, and run it."""
