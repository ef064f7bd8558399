import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    """Axes that pyplot knows nothing of, like those of a worked solution."""
    return Figure(figsize=(5.6, 3.7), layout="constrained").add_subplot()


@pytest.fixture
def line():
    """The x and y of the line with a label."""

    def find(axes, label):
        (found,) = (one for one in axes.lines if one.get_label() == label)
        return found.get_xydata().T

    return find
