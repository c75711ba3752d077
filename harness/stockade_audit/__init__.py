"""Audits a Linux sandbox by running hostile programs in it and checking their effects.

`commands.run` takes a case's file in attacks/ through these packages, in this order:

1. `cases` parses the file's declaration and builds its program.
2. `engine` plans the case's checks and runs two trials for each: without a sandbox, and with it.
3. `isolation` creates the namespaces and cgroups in which a trial runs.
4. `evidence` installs the canaries, runs the program on one of the `targets`, and checks them.
5. `engine.outcome` turns the evidence of the two trials into a `core.results.Result`.
6. `gate` determines the exit status from all results, a baseline and waivers.
7. `report` writes the results and that decision in each format.

`seccomp` analyses filters. `cli` and `plugin` are the entry points for the shell and for pytest.
"""

__version__ = "0.1.0"
