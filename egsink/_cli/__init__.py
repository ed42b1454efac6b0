"""The command line. Each subcommand has `add_arguments` and `run`."""
