"""The `ladder` command. Each module is one subcommand, whose `main(argv)` gives its status."""
