"""The reference's compiled loops. They share no code with any sampler's."""
