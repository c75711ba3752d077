"""`stockade-audit review`: what a profile allows, and what a change to it widens.

`inputs` reads a profile in any format (`oci_*`, `libseccomp`, `loaded_filters`). `analysis`
collects its findings (`*_findings`) and its changes (`*_changes`), with `witnesses` replayed in the
kernel, and `corpus` runs the cases under it. The results are `records`, which `output` formats.
"""
