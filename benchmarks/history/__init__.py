"""How the pull request gate treats real commits."""
