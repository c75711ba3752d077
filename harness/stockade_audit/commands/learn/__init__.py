"""`stockade-audit learn`: a profile drafted from the calls of a trusted workload.

`strace` runs the workload, `trace` parses the output, and `grants` derives the rules of a `draft`,
which `workload` tests and minimises. `unused` lists the unused rules of an existing profile.
"""
