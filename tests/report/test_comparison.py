import csv
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt
from rich.cells import cell_len
from selenium.webdriver.common.by import By

from regsweep.report.comparison import comparison_lines, write_comparison
from regsweep.report.page import write_report
from regsweep.results import folder
from regsweep.results.comparison import Comparison, Row
from regsweep.results.scores import Choice, Difference
from screens import OVERFLOWING, SMALLEST_TEXT, screen_of

AWKWARD = r"=L2 | <b>50%</b> & a_b_ $x$ \y"
GAIN = Difference(mean=-0.1, low=-0.15, high=-0.05, covers="seeds and test rows")


def chosen(validation):
    return Choice(
        arm="any",
        trial=0,
        params={"reg.l2": validation},
        search_value=validation,
        validation=validation,
        runs=("t0",),
        test={},
        test_by_seed=(),
    )


def make_rows(at=None, scale=1.0):
    scores = {"at": at, "n_trials": 4, "n": 5, "spread": 0.01}
    plain = {"mean": 0.5 * scale, "low": 0.4 * scale, "high": 0.6 * scale}
    better = {"mean": 0.4, "low": 0.3, "high": 0.5, "difference": GAIN, "verdict": "better"}
    return [
        Row(arm="none", best=chosen(0.55), **plain, **scores),
        Row(arm=AWKWARD, best=chosen(0.45), probes={"z": 0.25}, **better, **scores),
        Row(arm="丢弃法", at=at, n_trials=4),
    ]


def compare(rows, over=None):
    return Comparison(
        metric="log_loss",
        higher_is_better=False,
        reference="none",
        over=over,
        level=0.975,
        rows=rows,
    )


@pytest.fixture
def write(sweep):
    def write(comparison):
        out = sweep.write()
        changes = {"command": "compare", "summary": None, "comparison": comparison}
        folder.write_record(out / folder.STUDY, folder.read_study(out).model_copy(update=changes))
        folder.write_record(out / folder.SUMMARY, comparison)
        write_comparison(out)
        return out

    return write


def test_the_terminal_table_is_sorted_marks_the_best_and_lines_up_in_any_script():
    best, _, _, *table, note = comparison_lines(compare(make_rows()))
    assert best == f"Best on the validation rows: “{AWKWARD}”."
    numbers = " ".join(table[1].removeprefix(AWKWARD).split())
    assert numbers == "* 0.4500 0.4000 0.0100 5 -0.1000 -0.1500 to -0.0500 better"
    assert table[3].endswith("failed")
    assert len({cell_len(line) for line in table}) == 1
    assert "97.5% confidence" in note


def test_an_arm_gets_no_credit_for_a_part_that_did_nothing():
    plain, better, _ = make_rows()
    idle = {"arm": "a + max-norm", "best": chosen(0.1), "verdict": None, "idle": ("reg.max_norm",)}
    joint = {"arm": "a + b", "best": chosen(0.5), "no_better_than": "a"}
    rows = [plain, *(better.model_copy(update=new) for new in ({"arm": "a"}, idle, joint))]
    best, verdicts, *_ = comparison_lines(compare(rows))
    assert best == "Best on the validation rows: “a”."
    assert verdicts == (
        "Better than “none” on the test rows: a, a + b. "
        "In “a + max-norm”, max-norm never bound, so it did nothing. "
        "“a + b” is not clearly better than “a”."
    )


def test_the_csv_has_plain_numbers_and_no_formula(write):
    _, row, lost = csv.DictReader(
        (write(compare(make_rows())) / "comparison.csv").read_text().splitlines()
    )
    assert row["arm"] == f"'{AWKWARD}"
    assert [row[name] for name in ("mean", "difference", "difference_low", "z")] == [
        "0.4",
        "-0.1",
        "-0.15",
        "0.25",
    ]
    assert (lost["arm"], lost["mean"]) == ("丢弃法", "")


def test_names_come_through_markdown_unchanged(write):
    page = (
        MarkdownIt()
        .enable("table")
        .render((write(compare(make_rows())) / "comparison.md").read_text())
    )
    rows = ElementTree.fromstring(f"<div>{page}</div>").iterfind(".//tbody/tr")
    assert [row[0].text for row in rows] == [f"{AWKWARD} *", "none", "丢弃法"]


def test_names_are_escaped_for_latex(write):
    latex = (write(compare(make_rows())) / "comparison.tex").read_text()
    name = (
        r"=L2 \textbar{} \textless{}b\textgreater{}50\%\textless{}/b\textgreater{} "
        r"\& a\_b\_ \$x\$ \textbackslash{}y"
    )
    numbers = r"0.4500 & 0.4000 & 0.0100 & 5 & $-$0.1000 & $-$0.1500 to $-$0.0500"
    assert rf"{name} {{*}} & {numbers} & better \\" in latex.splitlines()


@pytest.mark.parametrize("values", [(100, 1000, 10), ("relu", None, [8, 8])])
def test_a_varied_key_gives_a_line_for_each_arm(write, values):
    rows = [row for index, value in enumerate(values) for row in make_rows(value, 1 + index)]
    plot = ElementTree.parse(write(compare(rows, "data.args.size")) / "comparison.svg")
    assert {"data.args.size", "丢弃法"} <= {element.text for element in plot.iter()}
    (line,) = [
        path.get("d")
        for path in plot.iterfind(".//*[@data-series='none']")
        if path.get("d").count("L") == 2
    ]
    across = [float(corner.split()[0]) for corner in line[1:].split("L")]
    assert across[1] - across[0] == pytest.approx(
        across[2] - across[1], abs=0.2
    )  # in order, and on a log scale


def test_the_report_is_rebuilt_and_names_what_was_better(write, browser):
    out = write(compare(make_rows()))
    (out / "report.html").unlink()
    browser.get(write_report(out).as_uri())
    assert browser.find_element(By.TAG_NAME, "h2").text.endswith(f"“{AWKWARD}”.")
    assert browser.find_element(By.CSS_SELECTOR, ".marked th").text == f"{AWKWARD} *"
    assert browser.find_element(By.CSS_SELECTOR, "pre code").text.endswith(f"{out}/best.yaml")
    assert yaml.safe_load((out / "best.yaml").read_text())["reg"]["l2"] == 0.45
    with screen_of(browser, 390, 844):
        assert browser.execute_script(OVERFLOWING) == []
        assert browser.execute_script(SMALLEST_TEXT) >= 11
    browser.get((out / "comparison.svg").as_uri())
    assert "丢弃法" in [label.text for label in browser.find_elements(By.TAG_NAME, "text")]
