"""The shipped NAP on the reserved sets: other people's predictors, on subjects it never saw.

    python experiments/nap_zero_shot.py --data DIR

The harder baselines are fitted on the streams that NAP learned from. The best single predictor is
picked in hindsight, as in the paper. About a minute beyond the predictors of build_models.py.
The result is in docs/results.md.
"""

from _shared import run

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.nap.baselines import fit_best_single, fit_harder_baselines
from nap_jax.nap.fuser import Fuser
from nap_jax.workflows.band_streams import KINDS
from nap_jax.workflows.shipped import Pool, reserved_sets


def experiment(data, work, quick):
    pool = Pool.build(data, work / "cache", quick)
    training = pool.assorted(pool.nights, list(KINDS), range(4))
    harder = fit_harder_baselines(training, same_streams=False)
    methods, figures = {"soft_vote": soft_vote, **harder, "nap": Fuser.load()}, {}
    for name, nights in reserved_sets(data).items():
        nights = nights[: 2 if quick else None]
        everything = {"best_single": fit_best_single(nights), **methods}
        comparison = Comparison({m: score_fusion(fuse, nights) for m, fuse in everything.items()})
        print(f"{name}: {len(nights)} nights\n{comparison}\n")
        figures[name] = {m: round(scores.mean(), 4) for m, scores in comparison.scores.items()}
    return figures


if __name__ == "__main__":
    run(experiment)
