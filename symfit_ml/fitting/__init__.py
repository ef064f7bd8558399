"""Models and fits: the choice of route, intervals, curves and histograms."""
