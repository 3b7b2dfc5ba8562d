import json
import shutil

import numpy as np
import pytest
from selenium.webdriver.common.by import By

from regsweep.report.page import write_report
from regsweep.results.scores import Current
from screens import OVERFLOWING, SMALLEST_TEXT, screen_of
from support import read_summary

MARKUP = '<i id="mine">a & "b"</i>'
# The labels that their chart's frame cuts off.
CUT_OFF = """return [...document.querySelectorAll("figure > svg text")].filter(text => {
    const box = text.getBoundingClientRect();
    const frame = text.closest("figure > svg").getBoundingClientRect();
    const beyond = [frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom];
    return box.width && Math.max(...beyond) > 1;
}).map(text => text.textContent)"""


def text_of(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def test_a_real_sweeps_report_shows_whole_and_fetches_nothing(browser, tiny_sweep):
    browser.get((tiny_sweep / "report.html").as_uri())
    assert len(text_of(browser, "section > h2")) == 8
    assert (
        f"{read_summary(tiny_sweep)['best']['test']['log_loss']:.4g}"
        in text_of(browser, "#answer .lead")[0]
    )
    assert json.loads((tiny_sweep / "run.json").read_text())["command"] in text_of(
        browser, "#reproduce dd"
    )
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert min(widths) > 0
    assert (
        browser.execute_script(
            "return performance.getEntriesByType('resource').length + document.scripts.length"
        )
        == 0
    )
    assert browser.execute_script(CUT_OFF) == []
    assert browser.get_log("browser") == []

    terminal = (tiny_sweep.parent / "stdout.txt").read_text()
    assert text_of(browser, "#answer h2")[0] in terminal.splitlines()


def test_a_rebuilt_report_shows_in_a_narrow_sandboxed_frame(browser, tiny_sweep, tmp_path):
    shutil.copytree(tiny_sweep / "study", tmp_path / "study")  # without run.json
    (tmp_path / "viewer.html").write_text(
        '<iframe sandbox="allow-scripts" width="480" height="800"></iframe>'
    )
    browser.get((tmp_path / "viewer.html").as_uri())
    show = """const [page, done] = arguments, frame = document.querySelector("iframe");
        frame.onload = () => done();
        frame.src = URL.createObjectURL(new Blob([page], {type: "text/html"}))"""
    browser.execute_async_script(show, write_report(tmp_path).read_text())
    browser.switch_to.frame(0)
    assert "run.json is missing" in text_of(browser, "#reproduce")[0]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 480


def test_users_text_stays_text_in_any_script(browser, make_sweep):
    sweep = make_sweep(values={"model": "net.py:Net", "space.model.args.kind": ["宽的", "<u>"]})
    labels = ("猫", "قطة", MARKUP)
    sweep.data |= {"name": MARKUP, "target": "品种", "classes": labels, "leaks": (MARKUP,)}
    sweep.add_predictions([0, 1, 2], np.eye(3))
    sweep.add_weights({MARKUP: np.ones((2, 2), np.float32)})
    sweep.end([4], "failed", error=MARKUP)
    browser.get(write_report(sweep.write()).as_uri())
    assert not browser.find_elements(By.CSS_SELECTOR, "#mine, u")
    assert text_of(browser, "h1") == [MARKUP]
    assert text_of(browser, ".matrix tbody th") == list(labels)
    assert {"宽的", "<u>"} <= set(text_of(browser, "#search text"))
    assert browser.execute_script(CUT_OFF) == []


def make_outcome(sweep, outcome):
    """Changes a sweep whose verdict is "better"."""
    if outcome == "unclear":
        sweep.difference |= {"low": -0.25, "high": 0.05}
    elif outcome == "worse":
        sweep.difference = {"mean": 0.1, "low": 0.05, "high": 0.15}
        sweep.exported_arm = "baseline"
    elif outcome == "nothing learnt":
        sweep.summary |= {"learnt": False, "constant": {"log_loss": 0.49}, "verdict": "unclear"}
    elif outcome == "change nothing":
        summary = sweep.evidence().summary
        written = dict(summary.baseline) | {"arm": "current"}
        sweep.summary["current"] = Current(
            **written, difference=summary.difference, verdict="better"
        )
        sweep.summary["exported"] = summary.exported.model_copy(update={"arm": "current"})


@pytest.mark.parametrize(
    ("outcome", "opening"),
    [
        ("better", "Use "),
        ("unclear", "Use "),
        ("worse", "Use no regulariser"),
        ("nothing learnt", "Nothing was learnt"),
        ("change nothing", "Change nothing"),
    ],
)
def test_the_first_screen_has_the_answer_and_nothing_is_cut_off_or_tiny(
    browser, sweep, outcome, opening
):
    for key in ("reg.dropout.input", "reg.dropout.hidden", "reg.l1", "reg.l2", "reg.max_norm"):
        sweep.add_effect(key, "no effect", (-0.00012, 0.00034), strength=1.585e-05, is_on=False)
    sweep.add_predictions([0, 1, 2], np.eye(3))
    sweep.add_weights({"0.weight": np.ones((2, 4), np.float32)})
    make_outcome(sweep, outcome)
    browser.get(write_report(sweep.write()).as_uri())
    assert text_of(browser, "#answer h2")[0].startswith(opening)
    for width, height in [(1366, 768), (390, 844)]:
        with screen_of(browser, width, height):
            for selector in ("#answer h2", "#answer .train code", "#answer .intervals"):
                box = browser.find_element(By.CSS_SELECTOR, selector).rect
                assert 0 < box["y"] + box["height"] <= height, selector
            assert browser.execute_script(OVERFLOWING) == []
            assert browser.execute_script(SMALLEST_TEXT) >= 11
