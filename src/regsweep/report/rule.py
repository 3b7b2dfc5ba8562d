"""The learning-rate rule, held against the trials that ran to the end."""

from collections import defaultdict
from collections.abc import Sequence

from ..analysis.evidence import Evidence
from ..analysis.rule import BAND, describe_support, is_under_rule, ran_to_end
from ..analysis.wording import rule_sentence
from ..config import Setting
from ..config.optimisers import OPTIMISERS
from ..results.runs import Run
from ..results.study import Rule
from .axes import Axis, ScoreAxis, span_of
from .blocks import Block, Figure, Gallery, Text
from .charts import Chart, Point
from .search import CHOSEN, DIVERGED
from .svg import BLUE, GREEN, ORANGE, SKY, Style

_BAND = Style(f"{BAND[0]}–{BAND[1]}×", GREEN, "area", 0.1)
_BASELINE = Style("baseline", ORANGE)
_OTHER = Style("other regularised trials", SKY, "dot", 0.7)
_UNDER_RULE = Style("dropout in its original scaling", BLUE, "square")


Series = dict[Style, list[Point]]


def show_rule(evidence: Evidence) -> list[Block]:
    rule = evidence.summary.rule
    config = evidence.study.config
    if rule is None:
        return []
    ended = ran_to_end(evidence.trials)
    settings = [config.with_values(trial.params).setting for trial in ended]
    scores = [trial.value for trial in ended if trial.value is not None]
    lanes = ["diverged"] if len(scores) < len(ended) else []
    y = ScoreAxis.fit(f"validation {evidence.metric}", scores, evidence.objective, lanes)
    by_optimiser: dict[str, Series] = defaultdict(lambda: defaultdict(list))
    for trial, setting in zip(ended, settings, strict=True):
        height = "diverged" if trial.value is None else y.place(trial.value)
        for style in _styles_of(evidence, trial, setting):
            series = by_optimiser[setting.train.optimizer]
            series[style].append((setting.train.lr_multiplier, height))

    span = span_of([1, *BAND, *(setting.train.lr_multiplier for setting in settings)], log=True)
    x = Axis("train.lr_multiplier", span, log=True)
    used = {style for series in by_optimiser.values() for style in series}
    legend = [
        style for style in (_BASELINE, _OTHER, _UNDER_RULE, DIVERGED, CHOSEN) if style in used
    ]
    figures = []
    for name, optimiser in OPTIMISERS.items():
        if name not in by_optimiser:
            continue
        chart = Chart(f"Score against the multiplier under {optimiser.title}", x, y.axis)
        chart.shade(*BAND, _BAND)
        for style in legend:
            chart.draw(by_optimiser[name][style], style)
        figures.append(Figure(optimiser.title, chart.svg(), _describe_base(name, settings)))
    return [
        Text(rule_sentence(rule), is_lead=True),
        Text(describe_support(evidence.trials, config)),
        Gallery("", _explain(rule), figures, legend),
    ]


def _describe_base(optimiser: str, settings: Sequence[Setting]) -> str:
    bases = {setting.train.base_lr for setting in settings if setting.train.optimizer == optimiser}
    base = f"{bases.pop():g}" if len(bases) == 1 else "each trial's train.base_lr"
    if optimiser == "sgd":
        return f"multiples of {base}"
    return f"multiples of {base}; the rule says nothing of it"


def _styles_of(evidence: Evidence, trial: Run, setting: Setting) -> list[Style]:
    if trial.value is None:
        return [DIVERGED]
    if trial.arm != evidence.regularised.choice.arm:
        return [_BASELINE]
    style = _UNDER_RULE if is_under_rule(setting) else _OTHER
    return [style, CHOSEN] if trial.trial == evidence.regularised.choice.trial else [style]


def _explain(rule: Rule) -> str:
    text = (
        f"The dropout paper advises {BAND[0]} to {BAND[1]} times a plain network's rate, or else "
        "high momentum, for SGD with dropout in its original scaling. The band is that many times "
        "the customary rate."
    )
    if rule.measured_multiplier is not None:
        text += (
            " A plain network may like a high rate too, so the rule is judged on tuned rates: "
            f"{rule.dropout_lr:.3g} with dropout, {rule.baseline_lr:.3g} without."
        )
    return text
