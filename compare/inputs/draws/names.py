"""Find the model's parameters among another program's variables, by their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from compare.inputs.draws.parameters import Parameter
from compare.inputs.draws.programs import PROGRAMS
from compare.inputs.tables.table import INVISIBLE

_IGNORED = re.compile(rf"[\s`'\"]|\bnp\.|{INVISIBLE.pattern}")


def _squeezed(name: str) -> str:
    return _IGNORED.sub("", name).replace("**", "^")


def _dotted(name: str) -> str:
    """As R's make.names leaves it, in a data frame that was read and saved again."""
    return re.sub(r"^X(?=[.\d])", "", re.sub(r"\W+", ".", name)).casefold()


# From the strictest to the loosest: what a name must share with a spelling, and which names may.
_COMPARISONS: tuple[tuple[Callable[[str], str], str], ...] = (
    (str, r".*"),
    (_squeezed, r".*"),
    (lambda name: _squeezed(name).casefold(), r".*"),
    (_dotted, r"[\w.]+"),
)


def match_names(theirs: Collection[str], parameters: Collection[Parameter]) -> dict[str, str]:
    """For each parameter that is found, its variable."""
    found: dict[str, str] = {}
    for key, pattern in _COMPARISONS:
        taken, by_key = set(found.values()), defaultdict(list)
        for name in theirs:
            if name not in taken and re.fullmatch(pattern, name, re.DOTALL):
                by_key[key(name)].append(name)
        if not by_key or len(found) == len(parameters):
            break
        unique = {spelled: names[0] for spelled, names in by_key.items() if len(names) == 1}
        matches = [_program_matches(program, parameters, key, unique) for program in PROGRAMS]
        for match in sorted(matches, key=len, reverse=True):  # the likeliest program first
            for parameter, name in match.items():
                if parameter not in found and name not in taken:
                    found[parameter] = name
                    taken.add(name)

    taken = set(found.values())
    labels = [each.name for each in parameters if each.name == each.level]
    if all(label in theirs and label not in taken and label not in found for label in labels):
        found |= {label: label for label in labels}
    return found


def _program_matches(
    program: Callable[[Parameter], Iterator[str]],
    parameters: Collection[Parameter],
    key: Callable[[str], str],
    theirs: dict[str, str],
) -> dict[str, str]:
    """A variable that could be either of two parameters is neither.

    But a parameter's likeliest spelling outranks the others, as in `k + factor(k)`.
    """
    claims, likeliest_claims = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for parameter in parameters:
        for index, spelling in enumerate(program(parameter)):
            if name := theirs.get(key(spelling)):
                (claims if index else likeliest_claims)[name].add(parameter.name)
    ranked_claims = [
        *((name, claim) for name, claim in claims.items() if name not in likeliest_claims),
        *likeliest_claims.items(),
    ]
    return {claim.pop(): name for name, claim in ranked_claims if len(claim) == 1}
