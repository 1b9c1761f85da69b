"""`python -m wouldrun`."""

from wouldrun.cli.main import main

main()
