"""R's sort order for text in an English locale, independent of this machine's locale.

R uses ICU's root collation. It compares base characters first (space, punctuation, symbols, digits,
letters), then accents, then letter case. The tables cover the Latin script and common symbols; any
other character sorts by its code point within its Unicode category.
"""

import unicodedata
from collections.abc import Iterable

_PUNCTUATION = (
    " _-\u2010\u2012\u2013\u2014\u2015,;:!¡?¿.·'\u2018\u2019\u201a\u201b\u2039\u203a\"“”„‟«»"
    "()[]{}§¶@*/\\&#%‰†‡•\u2032"
)
_SYMBOLS = "`^°©®←→↑↓↔+±÷\u00d7<=>¬|¦~\u2212\u2044∞≈≤≥"
_CURRENCY_SIGNS = "¤¢$£¥€"
_ACCENTS = (
    "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
)
# By the prefix of a Unicode category: the rank of the class, and its characters in order.
_CHARACTER_CLASSES = {
    "Z": (0, _PUNCTUATION),
    "P": (0, _PUNCTUATION),
    "Sc": (2, _CURRENCY_SIGNS),
    "S": (1, _SYMBOLS),
    "N": (3, ""),
}
_LETTER_CLASS = (4, "")
_LAST_ACCENT = "\u036f"
# Letters that Unicode does not decompose, but that collate as other letters with an accent.
_EXPANSIONS = {
    "ß": f"s{_LAST_ACCENT}s",
    "æ": f"a{_LAST_ACCENT}e",
    "œ": f"o{_LAST_ACCENT}e",
    "ð": f"d{_LAST_ACCENT}",
    "ø": "o\u0338",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ł": "l\u0335",
}
# Letters of their own, each directly after the given one.
_PRECEDING_LETTERS = {"\u0131": "i", "ŋ": "n"}


def sort_as_r(labels: Iterable[str]) -> list[str]:
    """Sort `labels`, with <18 before 18-24, ER- before ER+, 10mg before 5mg and a before B."""
    return sorted(labels, key=_build_sort_key)


def _build_sort_key(label: str) -> tuple[list[tuple[int, float]], list[float], list[bool], str]:
    base_weights, accent_weights, case_weights = [], [], []
    for original in unicodedata.normalize("NFKD", label):
        for character in _EXPANSIONS.get(original.lower(), original.lower()):
            if unicodedata.combining(character):
                accent_weights.append(_get_weight(character, _ACCENTS))
            elif unicodedata.category(character) not in ("Cc", "Cf"):
                base_weights.append(_get_base_weight(character))
                accent_weights.append(-1.0)
                case_weights.append(original.isupper())
    return base_weights, accent_weights, case_weights, label


def _get_base_weight(character: str) -> tuple[int, float]:
    category = unicodedata.category(character)
    default_class = _CHARACTER_CLASSES.get(category[0], _LETTER_CLASS)
    rank, order = _CHARACTER_CLASSES.get(category, default_class)
    return rank, _get_weight(character, order)


def _get_weight(character: str, order: str) -> float:
    if character in _PRECEDING_LETTERS:
        return _get_weight(_PRECEDING_LETTERS[character], order) + 0.5
    return order.index(character) if character in order else len(order) + ord(character)
