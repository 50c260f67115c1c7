"""`python -m fewlabel`."""

from fewlabel.cli.main import main

if __name__ == "__main__":
    main()
