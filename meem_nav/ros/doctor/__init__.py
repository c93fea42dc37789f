"""Checks of a live robot, which only listen."""
