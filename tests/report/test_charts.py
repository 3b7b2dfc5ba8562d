import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regsweep.report.axes import Axis, ScoreAxis, span_of
from regsweep.report.charts import Chart
from regsweep.report.svg import BLUE, Style
from regsweep.scoring.objective import Objective


def test_numbers_and_slots_have_their_places():
    axis = Axis(span=(1, 100), log=True, before=("off",))
    places = [axis.locate(place, length=240, slot_size=40) for place in ("off", 1, 10, 100)]
    assert places == pytest.approx([20, 40, 140, 240])
    assert [label for _, label in axis.ticks(3)] == ["off", "1", "10", "100"]


@pytest.mark.parametrize(("sign", "higher_is_better"), [(1, False), (-1, True)])
def test_one_very_bad_score_does_not_squash_the_rest(sign, higher_is_better):
    scores = [sign * score for score in (0.1, 0.11, 0.12, 0.13, 0.14, 0.15, 90)]
    y = ScoreAxis.fit("", scores, Objective(name="m", higher_is_better=higher_is_better))
    assert [y.place(score) for score in scores] == [*scores[:-1], "off scale"]
    assert max(map(abs, y.axis.span)) < 0.16
    assert (y.axis.before if higher_is_better else y.axis.after) == ("off scale",)


@given(st.lists(st.floats(width=32), max_size=5), st.text())
def test_any_numbers_and_any_label_give_well_formed_svg(values, label):
    axis = Axis(label, span_of(values))
    chart = Chart(label, axis, axis, legend=[Style(label, BLUE)])
    chart.draw(zip(values, values, strict=True), Style("points", BLUE))
    paths = ElementTree.fromstring(chart.svg()).iterfind(".//*[@data-series='points']")
    assert sum(path.get("d").count("M") for path in paths) == sum(map(math.isfinite, values))
