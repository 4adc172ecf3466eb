"""Other programs' draws, to Draws of the model's parameters."""
