"""Builds the model that ships with irwatch, from the simulator alone."""
