"""An English treebank in CoNLL-U, to a row per personal pronoun. docs/files.md gives the rule."""

import re
from typing import TextIO

import conllu
import pandas as pd

from compare.errors import InputError

_COLUMNS = ["document", "genre", "pronoun", "form", "accusative", "case", "tagged_acc"]
_NOMINATIVE = {"i": "I", "they": "they", "she": "she", "he": "he", "we": "we"}
_ACCUSATIVE = {"me": "I", "them": "they", "her": "she", "him": "he", "us": "we"}
_EITHER = {"you": "you", "it": "it"}  # the token's relation decides
_PRONOUNS = _NOMINATIVE | _ACCUSATIVE | _EITHER


def read_pronouns(source: str, text: TextIO) -> pd.DataFrame:
    # Most of the library's time would go into parsing fields that are not needed.
    fields = ("id", "xpos", "feats", "head", "deps", "misc")
    unparsed = dict.fromkeys(fields, lambda line, i: line[i])
    rows, document = [], ""
    for sentence in conllu.parse_incr(text, field_parsers=unparsed):
        document = sentence.metadata.get("newdoc id") or document
        for token in sentence:
            if (form := token["form"].lower()) in _PRONOUNS and token["id"].isdigit():
                accusative = token["deprel"] != "nsubj" if form in _EITHER else form in _ACCUSATIVE
                case = "".join(re.findall(r"\bCase=(\w+)", token["feats"]))
                genre, tagged = document.partition("-")[0], case and case == "Acc"
                rows.append((document, genre, _PRONOUNS[form], form, int(accusative), case, tagged))
    if not rows:
        raise InputError(f"{source} holds no English personal pronouns; give an English treebank")
    return pd.DataFrame(rows, columns=_COLUMNS)
