"""What a results folder's results.json holds.

A number that does not exist, such as the R-hat of a failed run, is None.
"""
