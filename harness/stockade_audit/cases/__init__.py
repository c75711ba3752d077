"""Parses the declarations of cases and builds their programs.

`load` parses a file into a `model.Case`; callers use it through `evidence.corpus`, which also
validates the canaries. `requirements` checks that the host can run the case, and `build` compiles
it with the commands in `languages`.
"""
