"""A model's parameters and priors, for its DataSummary."""

from dataclasses import replace

from backends.model import Model
from backends.priors import Prior
from compare.records.data import DataSummary, TermSummary


def with_parameters(data: DataSummary, model: Model, is_centred: bool) -> DataSummary:
    if model.is_one_rate:
        prior = model.priors.intercept
        name = "pi" if prior.family == "beta" else "logodds"
        return replace(data, formula=None, priors={name: str(prior)})
    names = list(model.parameter_names)
    terms = [
        TermSummary(
            group=term.name,
            levels=len(term.labels),
            columns=list(term.columns),
            sds=names[blocks.sds],
            correlations=names[blocks.correlations],
            effects=names[blocks.effects],
        )
        for term, blocks in zip(model.terms, model.term_blocks, strict=True)
    ]
    priors = {}
    if model.has_intercept:
        where = ", at the predictors' means" if is_centred and model.n_predictors else ""
        priors["intercept"] = f"{model.priors.intercept}{where}"
    slopes = slice(int(model.has_intercept), model.n_coefficients)
    own_priors = model.coefficient_priors[slopes]
    for name, prior, scale in zip(names[slopes], own_priors, model.scales, strict=True):
        priors[name] = _in_data_units(prior, scale)
    for term, summary in zip(model.terms, terms, strict=True):
        for name, scale in zip(summary.sds, term.scales, strict=True):
            priors[name] = _in_data_units(model.priors.group_sd, scale)
        priors |= dict.fromkeys(summary.correlations, str(model.priors.correlation))
    levels = {term.group: term.levels for term in terms}
    return replace(
        data,
        predictors=model.n_predictors,
        groups=sum(levels.values()),
        group=", ".join(levels) or None,
        coefficients=names[: model.n_coefficients],
        terms=terms,
        priors=priors,
    )


def _in_data_units(prior: Prior, scale: float) -> str:
    if scale == 1:
        return str(prior)
    rounded = (float(f"{value:.3g}") for value in prior.rescaled(1 / scale).arguments)
    return str(type(prior)(*rounded))
