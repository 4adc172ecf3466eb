"""Options, a formula and a table's columns, to a Model."""
