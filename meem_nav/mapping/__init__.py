"""The semantic map and its files."""
