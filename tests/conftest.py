"""Settings that every test shares."""

import os

os.environ.setdefault("MPLBACKEND", "agg")
# The tests run in several processes, which would otherwise each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
