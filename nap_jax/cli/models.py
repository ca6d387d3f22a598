"""`nap models`: the predictors that can be chosen by name."""

from nap_jax.cli.console import JsonFlag, plain, print_json, stdout, table


def models(as_json: JsonFlag = False) -> None:
    """List the predictors, and whether each is ready.

    Shows the channels that each stages, the cohorts that it learned from, and its licence. Ready
    means that it can run now, offline. Nothing is downloaded.

    Example: nap models
    """
    from nap_jax.predictors.catalogue import CATALOGUE
    from nap_jax.predictors.registry import PRESETS

    predictors = {name: entry.as_json() for name, entry in CATALOGUE.items()}
    if as_json:
        print_json({"predictors": predictors, "presets": PRESETS})
        return
    rows = [
        (
            name,
            ", ".join(facts["modalities"]).upper(),
            ", ".join(facts["trained_on"] or ["not confirmed"]),
            facts["licence"],
            "yes" if facts["ready"] else "no",
        )
        for name, facts in predictors.items()
    ]
    stdout.print(table(["Predictor", "Stages", "Trained on", "Licence", "Ready"], rows))
    stdout.print()
    presets = [f"--predictors {name} is {', '.join(names)}." for name, names in PRESETS.items()]
    for line in presets + [facts["obstacle"] for facts in predictors.values() if facts["obstacle"]]:
        stdout.print(plain(line), soft_wrap=True)
