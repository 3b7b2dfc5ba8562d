"""The one answer of a sweep, as the terminal, the report, the Python API and MLflow give it."""

from dataclasses import dataclass
from textwrap import dedent

from ..results import folder
from ..results.study import Study, Summary
from .effects import NamedEffect, list_effects, note_effects, title_effects
from .evidence import Evidence
from .fit import describe_fit
from .settings import (
    describe_optimiser,
    describe_regularisers,
    list_other_choices,
    spell_overrides,
    train_command,
)
from .settling import what_would_settle
from .way_back import describe_way_back
from .wording import describe_difference, format_score, join_words, metric_label, verdict_sentence

_MOST_NAMED = 3


@dataclass(frozen=True)
class Answer:
    """What to do, and why.

    Attributes:
        tone: "better", "unclear", "worse" or "none": how good the news is.
        headline: What to do, in one sentence.
        sentences: The gain, what would settle it, and whether the network still overfits.
        overrides: The recommended settings, ready for a shell.
        commands: Titled lines to paste, the most useful first.
    """

    tone: str
    headline: str
    sentences: list[str]
    overrides: str
    commands: list[tuple[str, str]]
    effects_title: str
    effects: list[NamedEffect]
    effect_notes: list[str]

    @property
    def effect_rows(self) -> list[list[str]]:
        return [
            [named.name, named.role, named.effect.verdict, named.numbers] for named in self.effects
        ]


def answer_for(study: Study) -> Answer:
    """Is for a finished `sweep` or `train`."""
    return give_answer(Evidence(study))


def give_answer(evidence: Evidence) -> Answer:
    summary = evidence.summary
    if summary.learnt is False:
        tone = "worse"
        headline, sentences = _tell_of_nothing(evidence)
    else:
        tone = _find_tone(summary)
        headline = _say_what_to_do(evidence)
        fit = describe_fit(evidence, evidence.recommended, "The network")
        sentences = [*_tell_gain(evidence), fit]
    overrides = spell_overrides(evidence.study.config, summary.exported.params)
    return Answer(
        tone=tone,
        headline=headline,
        sentences=sentences,
        overrides=overrides,
        commands=_list_commands(evidence, overrides),
        effects_title=title_effects(summary),
        effects=list_effects(summary),
        effect_notes=note_effects(summary),
    )


def _list_commands(evidence: Evidence, overrides: str) -> list[tuple[str, str]]:
    config = evidence.study.config
    side = evidence.recommended
    if evidence.summary.learnt is False:
        return [("The exported model's settings", overrides)] if overrides else []
    # Up to format 2, best.yaml held the regularised settings even if the baseline was exported.
    is_other = evidence.stored_format < 3 and side is evidence.baseline
    changes = side.choice.params if is_other else {}
    commands = [("Train it", train_command(config, evidence.home, changes))]
    if side is evidence.current:
        found = spell_overrides(config, evidence.leader.choice.params)
        return [*commands, ("The best settings found", found)] if found else commands
    best_path = str(evidence.home / folder.BEST)
    way_back = describe_way_back(config, side.choice.params, side.runs[0].used, best_path)
    if way_back:
        title, *code = way_back
        commands.append((title.removesuffix(":"), dedent("\n".join(code))))
    elif overrides:
        commands.append(("Its settings", overrides))
    return commands


def _find_tone(summary: Summary) -> str:
    if summary.current is None:
        return summary.verdict or "none"
    if summary.recommended is summary.current:
        return "none"
    return summary.current.verdict or "none"


def _tell_of_nothing(evidence: Evidence) -> tuple[str, list[str]]:
    summary = evidence.summary
    assert summary.constant
    if evidence.study.data.task == "classification":
        constant = "the class shares"
    else:
        constant = "the median" if summary.metric == "mae" else "the mean"
    return "Nothing was learnt: the model is not clearly better than ignoring the inputs.", [
        f"Its test {evidence.metric} is {format_score(summary.exported.test[summary.metric])}, "
        f"and always predicting {constant} gives {format_score(summary.constant[summary.metric])}.",
        "No regulariser can mend that. Check that the inputs say something about the target; "
        "then try more rows, or more epochs.",
    ]


def _say_what_to_do(evidence: Evidence) -> str:
    side = evidence.recommended
    if side is evidence.current:
        return "Change nothing: no setting clearly beat your module on the validation rows."
    regularisers = describe_regularisers(side.regularisers)
    optimiser = describe_optimiser(side.config, side.runs[0].used)
    if evidence.study.command == "train":
        return f"Trained with {regularisers}, by {optimiser}."
    others = list_other_choices(evidence.study.config, side.choice.params)
    if len(others) > _MOST_NAMED:
        others = [f"the {len(others)} other settings below"]
    also = f", and {join_words(others)}" if others else ""
    return f"Use {regularisers}, with {optimiser}{also}."


def _tell_gain(evidence: Evidence) -> list[str]:
    study = evidence.study
    summary = evidence.summary
    if study.command == "train":
        best = summary.best
        return [
            f"Validation {evidence.metric} {format_score(best.validation)}, "
            f"test {evidence.metric} {format_score(best.test[summary.metric])}."
        ]
    if summary.current:
        return [*_hold_against_current(evidence), verdict_sentence(summary)]
    sentences = [verdict_sentence(summary)]
    if summary.verdict == "unclear" and summary.is_regularised:
        assert summary.difference and summary.baseline
        sentences.append(
            what_would_settle(study, summary.difference, summary.best, summary.baseline)
        )
    elif summary.verdict == ("worse" if summary.recommended is summary.best else "better"):
        sentences.append(
            "So the test rows disagree with the validation rows, which made the choice. "
            "Trust neither until a sweep on more rows, or with more folds, agrees with one."
        )
    return sentences


def _hold_against_current(evidence: Evidence) -> list[str]:
    summary = evidence.summary
    current = summary.current
    assert current
    leader = evidence.leader.choice
    is_kept = summary.recommended is current
    subject = "the best settings found" if is_kept else "these settings"
    scores = (
        f"test {metric_label(summary.metric)} is {format_score(leader.test[summary.metric])} with "
        f"{subject} and {format_score(current.test[summary.metric])} as written"
    )
    if current.difference is None or current.verdict is None:
        return [f"Without fresh seeds this may be luck: {scores}."]
    openings = {
        "better": "This beats your module as it is written",
        "unclear": "It is unclear whether this beats your module as it is written",
        "worse": "This validated better than your module, but did worse on the test rows",
    }
    if is_kept:
        openings = {
            "better": "The test rows, which were opened only after that choice, disagree",
            "unclear": "Nor do the test rows show a gain",
            "worse": "The test rows agree",
        }
    sentences = [
        f"{openings[current.verdict]}: {scores}, {describe_difference(current.difference)}."
    ]
    if current.verdict == "better" and is_kept:
        n_seeds = 2 * len(current.runs)
        sentences.append(
            f"On the validation rows it was {format_score(leader.validation)} against "
            f"{format_score(current.validation)}, too little to trust. "
            f"To settle it, add confirm.seeds={n_seeds}."
        )
    elif current.verdict == "unclear" and not is_kept:
        sentences.append(what_would_settle(evidence.study, current.difference, leader, current))
    return sentences
