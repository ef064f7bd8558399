"""The table of benchmark rows, and how a row is timed and printed."""

import time
from dataclasses import dataclass

import numpy as np

ROWS = {}


@dataclass(frozen=True)
class Settings:
    size: float
    sorted: bool

    def count(self, rows):
        return int(rows * self.size)

    def arranged(self, values):
        return np.sort(values) if self.sorted else np.random.default_rng(0).permutation(values)


def row(function):
    ROWS[function.__name__] = function
    return function


def best_time(action, seconds=1.0):
    """(result, the shortest time) over at least three calls, after one to warm up."""
    result, times = action(), []
    while len(times) < 3 or sum(times) < seconds:
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return result, min(times)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def report(title, ours, peers, target):
    """`target` is the least ratio of the fastest peer's time to ours."""
    ratio = min(peers.values()) / ours
    others = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    verdict = "met" if ratio >= target else "MISSED"
    print(f"{title}: {duration(ours)}; {others}; ratio {ratio:.2f}, target {target:g}: {verdict}", flush=True)


def compare(title, ours, peers, target, tolerance=0.05):
    """Our action returns (numbers, their errors); each peer's the numbers, to within `tolerance` errors."""
    (numbers, errors), seconds = best_time(ours)
    times = {}
    for name, action in peers.items():
        theirs, times[name] = best_time(action)
        worst = np.max(np.abs(np.subtract(theirs, numbers)) / errors)
        if not worst < tolerance:
            raise SystemExit(f"{title}: {name} differs by {worst:.2g} errors")
    report(title, seconds, times, target)
