"""What a column's name suggests. A name is only ever a reason to refuse, or not to."""

import re

OUTCOME = re.compile(r"y|outcome|response|result|success", re.IGNORECASE)
TRIALS = re.compile(r"(n[_.]?)?(trials|totals?|attempts|size)", re.IGNORECASE)
FAILURES = re.compile(
    r"(n[_.]?)?(fail(s|ed|ures?)?|false|neg(atives?)?|absent|miss(es|ed)|loss(es)?|lost|alive|dead"
    r"|died|survived|reject(s|ed|ions)?|incorrect|wrong|tails|against|(not|non)[-_. ].+)",
    re.IGNORECASE,
)
SHARE = re.compile(
    r"(.*[_. (])?(prop(ortion)?|fraction|share|percent(age)?|pct)\)?|rate|.*%.*", re.IGNORECASE
)
# Any column that may say how many observations a row stands for.
SIZE = re.compile(
    r"(.*[_. ])?(n|trials|attempts|totals?|freq(uency)?|counts?|size|weights?)|(n|num|no)[_. ].+"
    r"|m|no|number.*|exposed|tested|controls|population|at.?risk|denominator"
    f"|{TRIALS.pattern}|{FAILURES.pattern}",
    re.IGNORECASE,
)
