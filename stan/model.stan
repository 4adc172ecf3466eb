// The one model: one rate, logistic regression and any group terms. Everything that varies is
// data, so the program is compiled once.
functions {
  // The families are numbered in backends/stan/program.py. On an sd, the bound at zero folds them.
  real prior_lpdf(vector x, int family, data vector theta) {
    if (family == 1) {
      return normal_lupdf(x | theta[1], theta[2]);
    } else if (family == 2) {
      // A Beta on the rate, Jacobian included. The rate would round to 1 past log-odds 36.
      return theta[1] * log_inv_logit(x[1]) + theta[2] * log1m_inv_logit(x[1]);
    } else if (family == 3) {
      return student_t_lupdf(x | theta[1], theta[2], theta[3]);
    } else if (family == 4) {
      return cauchy_lupdf(x | theta[1], theta[2]);
    } else if (family == 5) {
      return exponential_lupdf(x | theta[1]);
    } else if (family != 6) {  // flat
      fatal_error("unknown prior family ", family);
    }
    return 0;
  }
}
data {
  int<lower=1> N;
  int<lower=0> P;
  vector<lower=0>[N] successes;
  vector<lower=0>[N] trials;
  matrix[N, P] predictors;
  int<lower=0, upper=1> has_intercept;

  int<lower=0> T;  // group terms
  array[T] int<lower=1> levels;
  array[T] int<lower=1> columns;
  int<lower=0, upper=1> centered;

  // One random intercept needs only each row's group. Anything more is, as in rstanarm, a sparse
  // matrix Z in compressed rows: the log-odds are predictors * slopes + Z * [intercept, 1, u].
  // The column that multiplies 1 holds the offset.
  int<lower=0, upper=1> sparse;
  array[T > 0 && !sparse ? N : 0] int<lower=1, upper=sum(levels)> group;
  int<lower=0> Z_size;
  vector[Z_size] Z_values;
  array[Z_size] int<lower=1> Z_columns;
  array[sparse ? N + 1 : 0] int<lower=1> Z_row_starts;

  // The priors: the intercept's, the sds', then one for each run of slopes that share theirs.
  int<lower=0> R;
  array[R] int<lower=1> run_length;
  array[2 + R] int family;
  array[2 + R] vector[3] theta;
  real<lower=0> eta;
}
transformed data {
  int binary = min(trials) == 1 && max(trials) == 1;
  // The built-in likelihoods are the fastest, but their counts are 32-bit integers.
  int small = sum(trials) < 2e9;
  array[N] int k = to_int(to_array_1d(small * successes));
  array[N] int n = to_int(to_array_1d(small * trials));

  int Q = 0;  // effects
  int n_pairs = 0;
  int n_entries = 0;  // of the correlated terms' Cholesky factors
  for (t in 1 : T) {
    Q += levels[t] * columns[t];
    if (columns[t] > 1) {
      n_pairs += choose(columns[t], 2);
      n_entries += columns[t] * columns[t];
    }
  }
}
parameters {
  vector[has_intercept] intercept;
  vector[P] slopes;
  vector<lower=0>[sum(columns)] group_sd;
  vector[n_pairs] unconstrained_cor;
  vector[Q] effects;  // term by term, level by level; standard normal, unless centered
}
transformed parameters {
  // A ragged array of cholesky_factor_corr, which cannot be declared.
  vector[n_entries] cholesky;
  {
    int pair = 1;
    int entry = 1;
    for (K in columns) {
      if (K > 1) {
        vector[choose(K, 2)] y = segment(unconstrained_cor, pair, choose(K, 2));
        cholesky[entry : entry + K * K - 1] = to_vector(cholesky_factor_corr_jacobian(y, K));
        pair += choose(K, 2);
        entry += K * K;
      }
    }
  }
}
model {
  profile("calls") {
    // Empty: it has CmdStan count the gradient evaluations, those of warm-up included.
  }
  if (has_intercept) {
    intercept ~ prior(family[1], theta[1]);
  }
  int slope = 1;
  for (r in 1 : R) {
    segment(slopes, slope, run_length[r]) ~ prior(family[2 + r], theta[2 + r]);
    slope += run_length[r];
  }
  if (T > 0) {
    group_sd ~ prior(family[2], theta[2]);
  }

  real alpha = has_intercept ? intercept[1] : 0;
  vector[sparse || T > 0 ? N : 0] row_intercepts;
  if (sparse) {
    vector[Q] u;
    int first_sd = 1;
    int entry = 1;
    int first = 1;
    for (t in 1 : T) {
      int K = columns[t];
      int last = first + levels[t] * K - 1;
      if (K == 1) {
        if (centered) {
          effects[first : last] ~ normal(0, group_sd[first_sd]);
        } else {
          u[first : last] = group_sd[first_sd] * effects[first : last];
        }
      } else {
        matrix[K, K] L = to_matrix(segment(cholesky, entry, K * K), K, K);
        matrix[K, K] factor = diag_pre_multiply(segment(group_sd, first_sd, K), L);
        matrix[K, levels[t]] by_level = to_matrix(effects[first : last], K, levels[t]);
        L ~ lkj_corr_cholesky(eta);
        if (centered) {  // multi_normal_cholesky, for every level in one solve
          target += -0.5 * dot_self(to_vector(mdivide_left_tri_low(factor, by_level)))
                    - levels[t] * sum(log(diagonal(factor)));
        } else {
          u[first : last] = to_vector(factor * by_level);
        }
        entry += K * K;
      }
      first_sd += K;
      first = last + 1;
    }
    if (!centered) {
      effects ~ std_normal();
    }
    row_intercepts = csr_matrix_times_vector(N, 2 + Q, Z_values, Z_columns, Z_row_starts,
                       append_row([alpha, 1]', centered ? effects : u));
  } else if (T > 0) {
    vector[Q] group_intercepts;
    if (centered) {
      effects ~ normal(0, group_sd[1]);
      group_intercepts = alpha + effects;
    } else {
      effects ~ std_normal();
      group_intercepts = fma(group_sd[1], effects, alpha);
    }
    row_intercepts = group_intercepts[group];
  }

  int one_intercept = rows(row_intercepts) == 0;
  if (!small) {
    vector[N] logodds = predictors * slopes
                        + (one_intercept ? rep_vector(alpha, N) : row_intercepts);
    target += dot_product(successes, log_inv_logit(logodds))
              + dot_product(trials - successes, log1m_inv_logit(logodds));
  } else if (one_intercept && P == 0) {
    if (binary) {
      k ~ bernoulli_logit(alpha);
    } else {
      k ~ binomial_logit(n, alpha);
    }
  } else if (one_intercept) {
    if (binary) {
      k ~ bernoulli_logit_glm(predictors, alpha, slopes);
    } else {
      k ~ binomial_logit_glm(n, predictors, alpha, slopes);
    }
  } else if (P == 0) {
    if (binary) {
      k ~ bernoulli_logit(row_intercepts);
    } else {
      k ~ binomial_logit(n, row_intercepts);
    }
  } else if (binary) {
    k ~ bernoulli_logit_glm(predictors, row_intercepts, slopes);
  } else {
    k ~ binomial_logit_glm(n, predictors, row_intercepts, slopes);
  }
}
