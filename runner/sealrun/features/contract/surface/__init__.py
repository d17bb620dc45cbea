"""What a tree offers to its users: public names, signatures, routes and flags."""
