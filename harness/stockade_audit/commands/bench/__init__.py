"""`stockade-audit bench`: the cost of a run, compared with a bare exec and other sandboxes.

`command` parses the options, and `execution` runs the `scenarios` in the isolated environment.
A scenario passes `subjects` and jobs to `measurement`, which times them with `timer`. The results
are `records`, which `output` formats.
"""
