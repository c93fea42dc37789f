"""What the robot remembers of a search."""
