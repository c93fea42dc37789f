"""Training the exploration-value model."""
