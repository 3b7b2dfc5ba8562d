import csv
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from selenium.webdriver.common.by import By

from regsweep.report.comparison import comparison_lines, write_comparison
from regsweep.report.page import write_report
from regsweep.results import folder
from regsweep.results.comparison import Comparison, Row
from regsweep.results.scores import Difference

AWKWARD = r"=L2 | <b>50%</b> & a_b_ $x$ \y"


def make_rows(at=None, scale=1.0):
    scores = {"at": at, "n_trials": 4, "n": 5, "spread": 0.01}
    gain = Difference(mean=-0.1, low=-0.15, high=-0.05, covers="seeds and test rows")
    return [
        Row(arm="none", mean=0.5 * scale, low=0.4 * scale, high=0.6 * scale, **scores),
        Row(
            arm=AWKWARD,
            mean=0.4,
            low=0.3,
            high=0.5,
            difference=gain,
            verdict="better",
            probes={"z": 0.25},
            **scores,
        ),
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


def test_the_terminal_table_lines_up_in_any_script():
    *table, note = comparison_lines(compare(make_rows()))
    assert table[2].removeprefix(AWKWARD).split() == [
        "0.4000",
        "0.0100",
        "5",
        "-0.1000",
        "-0.1500",
        "to",
        "-0.0500",
        "better",
    ]
    assert table[3].endswith("failed")
    assert len({cell_len(line) for line in table}) == 1
    assert "97.5% confidence" in note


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
    assert [row[0].text for row in rows] == ["none", AWKWARD, "丢弃法"]


def test_names_are_escaped_for_latex(write):
    latex = (write(compare(make_rows())) / "comparison.tex").read_text()
    name = (
        r"=L2 \textbar{} \textless{}b\textgreater{}50\%\textless{}/b\textgreater{} "
        r"\& a\_b\_ \$x\$ \textbackslash{}y"
    )
    assert (
        rf"{name} & 0.4000 & 0.0100 & 5 & $-$0.1000 & $-$0.1500 to $-$0.0500 & better \\"
        in latex.splitlines()
    )


@pytest.mark.parametrize("values", [(100, 1000, 10), ("relu", None, [8, 8])])
def test_a_varied_key_gives_a_line_for_each_arm(write, values):
    rows = [row for index, value in enumerate(values) for row in make_rows(value, 1 + index)]
    plot = ElementTree.parse(write(compare(rows, "some.key")) / "comparison.svg")
    assert {"some.key", "丢弃法"} <= {element.text for element in plot.iter()}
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
    assert (
        browser.find_element(By.CSS_SELECTOR, ".lead").text
        == f"Better than “none”, best first: {AWKWARD}."
    )
    browser.get((out / "comparison.svg").as_uri())
    assert "丢弃法" in [label.text for label in browser.find_elements(By.TAG_NAME, "text")]
