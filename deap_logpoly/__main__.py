"""Lets ``python -m deap_logpoly`` stand for the ``deap-logpoly`` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
