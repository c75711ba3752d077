"""Adapters for the sandboxes that can be audited.

`base` defines the interface, and `registry` maps --target to an adapter: `stockade` (with `session`
for batch and library calls), `service`, `toml_target`, `peers`, or `unconfined` for control runs.
"""
