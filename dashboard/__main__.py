"""`python -m dashboard` is the `ime` command."""

from dashboard.cli import main

if __name__ == "__main__":
    main(prog_name="ime")
