"""`python -m exact01` is the `exact01` command."""

from exact01.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
