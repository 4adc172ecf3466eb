"""`--backend` text, or a Python function, to a Backend."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from backends.registry import BUILT_IN, DEFAULT_BACKENDS, PROPOSAL_WIDTHS, Backend
from compare.errors import InputError, unknown

BackendChoice = str | os.PathLike[str] | Callable[..., Any]
BackendChoices = BackendChoice | Iterable[BackendChoice] | None


def parse_backends(choices: BackendChoices, base: Path = Path()) -> list[Backend]:
    """Users' files are found from `base`."""
    if isinstance(choices, str | os.PathLike) or callable(choices):
        choices = [choices]
    backends: dict[str, Backend] = {}
    for choice in choices or DEFAULT_BACKENDS:
        backend = (
            _from_function(choice, backends) if callable(choice) else _from_text(str(choice), base)
        )
        if backend.label in backends:
            raise InputError(
                f"--backend {backend.label} is given twice; use --repeats for more runs"
            )
        backends[backend.label] = backend
    return list(backends.values())


def _from_function(function: Callable[..., Any], taken: dict[str, Backend]) -> Backend:
    import cloudpickle

    label = name = getattr(function, "__name__", type(function).__name__)
    while label in taken:
        label += "'"
    try:
        pickled = cloudpickle.dumps(function)
    except Exception as error:
        raise InputError(
            f"{name} cannot be sent to a process ({error}); put it in a file"
        ) from None
    # A function from a module is pickled by name alone, so its file stands for its code.
    path = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    return Backend(
        label, str(path), source=path.read_bytes() if path.is_file() else None, pickled=pickled
    )


def _from_text(text: str, base: Path) -> Backend:
    match = re.fullmatch(r"(.+?\.py|[^:]*)(?::(.*))?", text.strip(), re.DOTALL)
    assert match, "the pattern matches anything"
    name, options = match[1], {}
    for pair in filter(None, (match[2] or "").split(",")):
        option, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(
                f"--backend {text} has an option without a value; write {option}=VALUE"
            )
        options[option] = _value(value)

    if name.endswith(".py"):
        path = (base / Path(name).expanduser()).absolute()
        try:
            return Backend(text, str(path), options, source=path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {name} ({error.strerror}); check the path") from None
    if name.lower() not in BUILT_IN:
        raise unknown("backend", name, BUILT_IN)
    _check_options(name.lower(), options)
    return Backend(text, name.lower(), options)


def _value(text: str) -> Any:
    """A number, true or false, or else the text itself."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if text.lower() == "nan":
        return text
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _check_options(name: str, options: dict[str, Any]) -> None:
    known = BUILT_IN[name].options
    for option, value in options.items():
        if option not in known:
            raise unknown(f"{name} option", option, known)
        if not known[option].accepts(value):
            raise InputError(f"{name} has {option}={value}; it must be {known[option].wanted}")
    _check_method(name, options)
    for width in options.keys() & PROPOSAL_WIDTHS.values():
        owners = [proposal for proposal, its in PROPOSAL_WIDTHS.items() if its == width]
        if options.get("proposal") not in owners:
            fix = f"add proposal={' or '.join(owners)}"
            raise InputError(f"mh's {width} is not for the chosen proposal; {fix}")


def _check_method(name: str, options: dict[str, Any]) -> None:
    """An option of another method would have no effect."""
    method, approximations = options.get("method", "nuts"), BUILT_IN[name].approximations
    allowed = approximations.get(method, BUILT_IN[name].options.keys() - {"iterations"})
    for option in options:
        if option != "method" and option not in allowed:
            raise InputError(f"{name}'s {option} is not for method={method}; drop it")
