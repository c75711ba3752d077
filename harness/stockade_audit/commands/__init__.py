"""The subcommands of `stockade-audit`. Each has `add_arguments(parser)` and `main(args)`."""
