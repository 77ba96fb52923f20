"""Lets `python -m chordwire` stand in for the `chordwire` command."""

from chordwire.cli.main import main

if __name__ == "__main__":
    main()
