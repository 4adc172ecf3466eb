"""A formula and a table's columns, to predictors and group terms. No text is run as code."""
