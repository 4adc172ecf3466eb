"""BlackJAX's NUTS, with JAX differentiating the model's own log density."""

import blackjax
import jax

jax.config.update("jax_enable_x64", True)


def prepare(model, settings):
    def chain(key):
        start, warm, draw = jax.random.split(key, 3)
        x = jax.random.uniform(start, (model.dimension,), minval=-2, maxval=2)
        adaptation = blackjax.window_adaptation(blackjax.nuts, model.log_density)
        (state, tuned), warmup = adaptation.run(warm, x, settings.warmup)
        nuts = blackjax.nuts(model.log_density, **tuned)
        _, (states, info) = blackjax.util.run_inference_algorithm(draw, nuts, settings.draws, state)
        steps = warmup.info.num_integration_steps.sum() + info.num_integration_steps.sum()
        return {"x": states.position, "diverging": info.is_divergent, "gradient_evaluations": steps}

    def sample(seed):
        return jax.lax.map(chain, jax.random.split(jax.random.key(seed), settings.chains))

    return jax.jit(sample).lower(0).compile()
