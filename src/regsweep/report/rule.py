"""The learning-rate rule, held against the trials that ran to the end."""

from collections import defaultdict

from ..analysis.evidence import Evidence
from ..analysis.rule import BAND, is_under_rule
from ..analysis.wording import rule_sentence
from ..config import Setting
from ..config.optimisers import OPTIMISERS
from ..results.runs import Run
from ..results.study import Rule
from .axes import Axis, ScoreAxis, span_of
from .blocks import BASELINE, Block, Figure, Gallery, Text, count
from .charts import BLUE, GREEN, SKY, Chart, Point, Style
from .effects import CHOSEN, DIVERGED

_BAND = Style(f"{BAND[0]}–{BAND[1]}×", GREEN, "area", 0.1)
_OTHER = Style("other regularised trials", SKY, "dot", 0.7)
_UNDER_RULE = Style("dropout in its original scaling", BLUE, "square")
_FEW_TRIALS = 5


def show_rule(evidence: Evidence) -> list[Block]:
    rule = evidence.summary.rule
    if rule is None:
        return [Text("These trials cannot tell whether the 10–100× learning-rate rule holds.")]
    ended = [trial for trial in evidence.trials if trial.state in ("complete", "diverged")]
    settings = [evidence.study.config.with_values(trial.params) for trial in ended]
    scores = [trial.value for trial in ended if trial.value is not None]
    lanes = ["diverged"] if len(scores) < len(ended) else []
    y = ScoreAxis.fit(f"validation {evidence.metric}", scores, evidence.objective, lanes)
    series: dict[str, dict[Style, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for trial, setting in zip(ended, settings, strict=True):
        point = (
            setting.train.lr_multiplier,
            "diverged" if trial.value is None else y.place(trial.value),
        )
        for style in _styles_of(evidence, trial, setting):
            series[setting.train.optimizer][style].append(point)

    span = span_of([1, *BAND, *(setting.train.lr_multiplier for setting in settings)], log=True)
    x = Axis("train.lr_multiplier", span, log=True)
    legend = [
        s
        for s in (BASELINE, _OTHER, _UNDER_RULE, DIVERGED, CHOSEN)
        if any(s in own for own in series.values())
    ]
    figures = []
    for optimiser in (name for name in OPTIMISERS if name in series):
        chart = Chart(
            f"Score against the multiplier under {OPTIMISERS[optimiser].title}", x, y.axis
        )
        chart.shade(*BAND, _BAND)
        for style in legend:
            chart.draw(series[optimiser].get(style, []), style)
        bases = {
            setting.train.base_lr for setting in settings if setting.train.optimizer == optimiser
        }
        note = (
            f"multiples of {bases.pop():g}"
            if len(bases) == 1
            else "multiples of each trial's train.base_lr"
        )
        note += "" if optimiser == "sgd" else "; the rule says nothing of it"
        figures.append(Figure(OPTIMISERS[optimiser].title, chart.svg(), note))
    support = _describe_support(series.get("sgd", {}))
    return [
        Text(rule_sentence(rule), is_lead=True),
        Text(support),
        Gallery("", _explain(rule), figures, legend),
    ]


def _styles_of(evidence: Evidence, trial: Run, setting: Setting) -> list[Style]:
    if trial.value is None:
        return [DIVERGED]
    if trial.arm != evidence.winner.choice.arm:
        return [BASELINE]
    style = _UNDER_RULE if is_under_rule(setting) else _OTHER
    return [style, CHOSEN] if trial.trial == evidence.winner.choice.trial else [style]


def _explain(rule: Rule) -> str:
    text = (
        f"The dropout paper advises {BAND[0]} to {BAND[1]} times a plain network's rate, or else high momentum, for "
        "SGD with dropout in its original scaling. The band is that many times the customary rate."
    )
    if rule.measured_multiplier is not None:
        text += (
            f" A plain network may like a high rate too, so the rule is judged on tuned rates: {rule.dropout_lr:.3g} "
            f"with dropout, {rule.baseline_lr:.3g} without."
        )
    return text


def _describe_support(sgd: dict[Style, list[Point]]) -> str:
    n_dropout, n_plain = len(sgd.get(_UNDER_RULE, [])), len(sgd.get(BASELINE, []))
    counts = (
        f"{count(n_dropout, 'trial')} with original-scaling dropout and {n_plain} of the baseline"
    )
    text = f"Under SGD, {counts} ran to the end."
    thin = " That is thin evidence; space=dropout_rule gives the rule a whole search."
    return text + (thin if min(n_dropout, n_plain) < _FEW_TRIALS else "")
