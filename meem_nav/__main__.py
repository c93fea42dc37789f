"""`python -m meem_nav` is the `meem-nav` command."""

from meem_nav.cli import main

main()
