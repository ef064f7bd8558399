"""``python -m symfit_ml`` is the ``symfit-ml`` command."""

from symfit_ml.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
