"""The largest inputs that are accepted. docs/data.md lists them."""

from compare.errors import InputError

ROWS = 50_000_000
TRIALS = 10**12
COEFFICIENTS = 200
DESIGN_CELLS = 50_000_000
GROUP_EFFECTS = 20_000
GROUP_TERMS = 16
TERM_COLUMNS = 8
FORMULA_LENGTH = 10_000
FORMULA_DEPTH = 20
UNCOLLAPSED_ROWS = 10_000_000
STORED_DRAWS = 100_000_000
CHAINS = 4096
ITERATIONS = 10_000_000
JOBS = 100_000


def enforce(count: float, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise InputError(f"{count:,.0f} {what} is over the limit of {limit:,}; {fix}")


def enforce_design(rows: float, columns: int, fix: str) -> None:
    enforce(columns, COEFFICIENTS, "coefficients", fix)
    enforce(rows * columns, DESIGN_CELLS, "rows times coefficients", fix)


def enforce_group_terms(rows: float, shapes: list[tuple[int, int]]) -> None:
    """`shapes` has each term's numbers of levels and of columns."""
    enforce(len(shapes), GROUP_TERMS, "group terms", "use fewer; || makes one for each effect")
    for _, columns in shapes:
        enforce(columns, TERM_COLUMNS, "correlated effects in a group term", "use fewer slopes")
    effects = sum(levels * columns for levels, columns in shapes)
    enforce(effects, GROUP_EFFECTS, "group effects", "use coarser groups or fewer slopes")
    cells = rows * sum(columns for _, columns in shapes)
    enforce(cells, DESIGN_CELLS, "rows times group sds", "use fewer group terms or slopes")
