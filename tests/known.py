"""Posteriors that were worked out by other means."""
# ruff: noqa: E501 (one case a line)

# successes, trials, mu, sigma; pi's mean and sd; the log-odds' mean and sd; the log evidence.
# By 40-digit quadrature with mpmath.
RATES = [
    (3327, 12279, 0, 1, 0.2710309872, 0.004010285888, -0.989492415, 0.02029981348, -7177.80126255),
    (70, 100, 0, 1, 0.6918267602, 0.04490429787, 0.8173239798, 0.2129550798, -62.9790810373),
    (2, 10, 0, 1, 0.2942216337, 0.113613363, -0.9422163374, 0.5859410797, -6.16396994331),
    (0, 10, 0, 1, 0.1711999444, 0.08827317004, -1.711999444, 0.6619905935, -3.54119887827),
    (10, 10, 0, 5, 0.9772085672, 0.04207206048, 5.697858209, 2.737080532, -1.22859766275),
    (0, 0, 1.5, 0.5, 0.8063092794, 0.07666347979, 1.5, 0.5, 0),
    (0, 1000, 0, 5, 0.0003705610095, 0.0005810439312, -9.264025239, 2.168808423, -2.61654789804),
    (3327, 12279, 4, 0.1, 0.3100414935, 0.004096459987, -0.7999949922, 0.01915161138, -8371.99788026),
    (3, 10**6, 0, 10, 3.12842538e-06, 1.76591333e-06, -12.84253798, 0.6116882422, -44.8046728608),
    (27 * 10**7, 10**9, 0, 1, 0.270000001, 1.403923072e-05, -0.9946225713, 7.122897365e-05, -583258850.173),
]  # fmt: skip

# Every one-rate input above, and some under Beta priors that have broken other samplers.
ONE_RATE = [
    {"counts": f"{k}/{n}", "prior": f"normal:{mu},{sigma}"} for k, n, mu, sigma, *_ in RATES
]
ONE_RATE += [
    {"counts": "0/10", "prior": "beta:2,2"},
    {"counts": "5/10", "prior": "beta:10,10"},
    {"counts": "3849/5000000", "prior": "beta:1,1"},
    {"counts": "17/4000000000", "prior": "beta:1,1"},
    {"counts": "10/10", "prior": "beta:0.05,0.05"},
]

# Models of the public data: the file, then the options.
PUBLIC_MODELS = {
    "baseball": ("efron-morris-75-data.tsv", {"outcome": "Hits", "trials": "At-Bats", "group": "LastName", "prior": "normal:-1,1"}),
    "documents": ("pronouns-by-document.csv", {"outcome": "accusative", "trials": "tokens", "group": "document"}),
    "wells": ("wells.csv", {"outcome": "switch", "predictors": "dist100 + arsenic + educ4 + assoc", "prior": "normal:0,2.5", "standardize": False}),
    "endometrial": ("Endometrial.dat", {"outcome": "HG", "predictors": "NV + PI + EH", "prior": "normal:0,10", "slope_prior": "normal:0,10", "standardize": False}),
    "cbpp": ("cbpp.csv", {"outcome": "incidence", "trials": "size", "predictors": "C(period)", "group": "herd", "prior": "normal:0,2.5", "standardize": False}),
    "rats": ("rat-tumors.csv", {"outcome": "y", "trials": "K", "group_by_row": True}),
    "seeds": ("seeds.data.json", {"outcome": "n", "trials": "N", "predictors": "x1 * x2", "group_by_row": True}),
    "contraception": ("Contraception.csv", {"outcome": "use", "predictors": "age + urban + C(livch)", "group": "district"}),
    "dative": ("dative.csv", {"outcome": "RealizationOfRecipient", "success": "PP", "predictors": "log(LengthOfRecipient) + log(LengthOfTheme) + AnimacyOfRec + PronomOfTheme", "group": "Verb"}),
    "admissions": ("UCBAdmissions.csv", {"outcome": "Admit", "success": "Admitted", "weights": "Freq", "predictors": "Gender + Dept"}),
    "titanic": ("TitanicSurvival.csv", {"outcome": "survived", "predictors": "age + sex * passengerClass"}),
    "bankloan": ("bankloan.csv", {"outcome": "defaut", "predictors": "education + age + ancien_emp + ancien_adr + revenu + debit_carte_credit + autre_dette + ratio_credit_debit"}),
    "cookie-cats": ("cookie_cats.csv.gz", {"outcome": "retention_7", "predictors": "version"}),
    "algae": ("algae.txt", {}),
}  # fmt: skip

# Published mixed models, under brms's default priors.
MIXED_MODELS = {
    "toenail": ("toenail.csv", {"formula": "outcome ~ treatment * time + (1 | patientID)", "success": "moderate or severe", "priors_like": "brms"}),
    "salamander": ("salamander.csv", {"formula": "Mate ~ Cross + (1 | Male) + (1 | Female)", "priors_like": "brms"}),
    "immunization": ("guImmun.csv", {"formula": "immun ~ kid2p + rural + (1 | comm) + (1 | mom)", "priors_like": "brms"}),
    "dative-crossed": ("dative.csv", {"formula": "RealizationOfRecipient ~ AnimacyOfRec + LengthOfTheme + (1 | Verb) + (1 | Speaker)", "success": "PP", "priors_like": "brms"}),
    "contraception-slopes": ("Contraception.csv", {"formula": "use ~ age + urban + (1 + urban | district)", "priors_like": "brms"}),
}  # fmt: skip

# Their coefficients, sds and correlations in the model's order and the data's units: mean and sd.
# From 16,000 to 40,000 Stan draws, good to 0.03 sd.
MIXED_POSTERIORS = {
    "toenail": [(-1.615, 0.437), (-0.152, 0.598), (-0.3941, 0.0446), (-0.1381, 0.0689), (4.062, 0.385)],
    "salamander": [(1.070, 0.449), (-0.730, 0.511), (-3.134, 0.624), (-0.023, 0.627), (1.241, 0.285), (1.310, 0.293)],
    "immunization": [(-0.930, 0.297), (1.694, 0.217), (-1.179, 0.314), (1.209, 0.174), (2.337, 0.267)],
    "dative-crossed": [(-0.794, 0.414), (1.158, 0.210), (-0.2566, 0.0326), (2.056, 0.362), (0.215, 0.134)],
    "contraception-slopes": [(-0.722, 0.106), (0.00936, 0.00558), (0.738, 0.181), (0.616, 0.104), (0.867, 0.211), (-0.730, 0.145)],
}  # fmt: skip
