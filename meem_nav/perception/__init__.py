"""Naming what the colour camera sees."""
