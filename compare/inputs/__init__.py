"""Files and options to a model; other programs' files to draws."""
