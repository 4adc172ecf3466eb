"""Numbers and levels as R prints them, which is how they appear in the names of a fit."""

import re

import numpy as np

# R's level "". A parameter needs a visible name.
BLANK_LEVEL = '""'
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
SIGNIFICANT_DIGITS = 15
_LOGICAL_LEVELS = {"t": "TRUE", "true": "TRUE", "f": "FALSE", "false": "FALSE"}


def format_r_number(number: float) -> str:
    """Format a double in the shorter of fixed and scientific notation, such as 0.5 or 1e+05."""
    rounded = float(f"{number:.{SIGNIFICANT_DIGITS}g}")
    fixed = np.format_float_positional(rounded, trim="-")
    return min(fixed, np.format_float_scientific(rounded, trim="-"), key=len)


def is_logical_level(label: str) -> bool:
    return label.lower() in _LOGICAL_LEVELS


def list_r_spellings(label: str) -> list[str]:
    """List `label`, then its forms once its column is parsed: 007 is 7, and true is TRUE."""
    if label == BLANK_LEVEL:
        return [""]
    spellings = [label, _LOGICAL_LEVELS.get(label.lower(), re.sub(r"^0+(?=\d+$)", "", label))]
    is_long_identifier = label.isdecimal() and len(label) > SIGNIFICANT_DIGITS
    if re.fullmatch(f"[-+]?{NUMBER}", label) and not is_long_identifier:
        spellings.append(format_r_number(float(label)))
    return list(dict.fromkeys(spellings))
