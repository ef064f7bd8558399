"""The course runs from top to bottom in a real kernel, and the checker accepts its answers."""

import ast
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "worked_examples" / "notebooks").glob("*.ipynb"))


def tagged(notebook, tag):
    return [
        cell.outputs[-1].data["text/plain"] for cell in notebook.cells if tag in cell.metadata.get("tags", ())
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_draws_and_marks_its_exercises(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells), "stored outputs would go stale"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    exercises, (answers,) = tagged(notebook, "exercise"), tagged(notebook, "answers")
    assert len(exercises) >= 2
    assert all("unreadable" in report or "wrong" in report for report in exercises)
    assert set(ast.literal_eval(answers)) == {True}
