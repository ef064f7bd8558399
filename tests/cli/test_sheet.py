import csv
import re
from pathlib import Path

import numpy as np
import pytest

QUICK = ("--parts", "estimators")


def read(name):
    return Path(name).read_text(encoding="utf-8")


def answers(name):
    return list(csv.DictReader(read(name).splitlines()))


def test_the_sheet_asks_and_only_the_key_answers(run, examples):
    problems = [
        examples / f"{name}.toml" for name in ("poisson_decays", "uniform_edge", "signal_fraction_general")
    ]
    assert run("sheet", *problems, "--title", "Week 3", "--parts", "estimators,result").status == 0
    sheet, key = read("sheet.md"), read("sheet-key.md")
    assert sheet.count("minimum variance bound") == 1
    assert "The 18 values of $r$: $1$, $1$, $5$," in sheet
    assert "1.78" not in sheet
    assert "1.78" in key


def test_the_answers_are_those_of_the_printed_data(run, examples):
    assert run("sheet", examples / "lifetime.toml", "--variants", "3", "--seed", "1", *QUICK).status == 0
    lines = re.findall(r"values of \$t\$: (.*)", read("sheet.md"))
    samples = [[float(number) for number in re.findall(r"\$(.*?)\$", line)] for line in lines]
    assert [len(sample) for sample in samples] == [12] * 3
    rows = answers("sheet-answers.csv")
    assert [row["quantity"] for row in rows] == ["tau", "1/tau"] * 3
    assert [float(row["value"]) for row in rows[::2]] == pytest.approx(np.mean(samples, axis=1))
    assert len({row["value"] for row in rows}) == 6


def test_more_variants_leave_the_first_as_they_were(run, examples):
    problems = [examples / f"{name}.toml" for name in ("straight_line", "binned_lifetime", "horse_kicks")]
    for name, count in (("a.md", 2), ("b.md", 3)):
        assert (
            run(
                "sheet", *problems, "--variants", count, "--seed", "7", "--separate", "-o", name, *QUICK
            ).status
            == 0
        )
    assert read("a-2.md") == read("b-2.md") != read("b-3.md")
    assert answers("a-answers.csv") == answers("b-answers.csv")[:8]


def test_a_long_sample_gets_a_file(run):
    files = {
        "p.toml": 'title = "=1"\nlogp = "-t/tau - log(tau)"\ndata = "t > 0"\ntruth = { tau = 2e-6 }\nn = 500'
    }
    assert run("sheet", "p.toml", "--variants", "1", *QUICK, files=files).status == 0
    assert "sheet-1-data1.csv" in read("sheet.md")
    [row] = answers("sheet-answers.csv")
    assert float(row["value"]) == pytest.approx(
        np.loadtxt("sheet-1-data1.csv", skiprows=1).mean(), rel=1e-9, abs=0
    )
    assert row["title"] == "'=1"


def test_nothing_is_written_if_one_file_would_replace_an_input(run):
    files = {"p.toml": 'logp = "-t/tau - log(tau)"\ndata = "t > 0"\nsample = "sheet-answers.csv"'}
    result = run("sheet", "p.toml", "--variants", "2", *QUICK, files=files | {"sheet-answers.csv": "t\n1\n2"})
    assert result.status == 2
    assert sorted(path.name for path in Path().iterdir()) == ["p.toml", "sheet-answers.csv"]
