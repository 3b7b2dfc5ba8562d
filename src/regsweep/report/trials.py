"""The table of the best trials."""

from ..analysis.evidence import Evidence
from ..analysis.ranking import rank_best
from ..analysis.settings import spell_overrides
from ..analysis.wording import format_score
from ..results import folder
from .blocks import Table, as_code

_N_BEST = 10


def tabulate_best_trials(evidence: Evidence) -> Table:
    config = evidence.study.config
    best = rank_best(evidence, _N_BEST)
    rows = []
    for ranked in best:
        trial = ranked.trial
        rows.append(
            [
                f"{ranked.rank}. chosen" if ranked.is_chosen else f"{ranked.rank}.",
                str(trial.trial),
                trial.arm,
                format_score(trial.value or 0),
                "–" if ranked.confirmed is None else format_score(ranked.confirmed),
                as_code(spell_overrides(config, trial.params)),
            ]
        )
    caption = (
        f"Scores are validation {evidence.metric}. The search's own flatter the best trials, so "
        "each arm's finalists are trained again on fresh seeds, and chosen by those."
    )
    (chosen,) = [ranked for ranked in best if ranked.is_chosen]
    if chosen.trial.params != evidence.recommended.choice.params:
        caption += (
            " The recommended settings are the chosen trial's, less the regularisers that did "
            "nothing, and with any that clearly helped."
        )
    caption += f" {folder.TRIALS} has all {len(evidence.trials):,}."
    header = ["rank", "trial", "arm", "in the search", "on fresh seeds", "settings"]
    return Table("The best trials", header, rows, caption, marked=[best.index(chosen)])
