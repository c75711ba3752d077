"""The canary kinds, one module per family. docs/writing-a-case.md lists them with their options.

A kind is a function that installs the canary in a `CanaryContext` and returns its `CanaryCheck`.
Its keyword parameters are the options that a case's file may set. `registry` maps the name of a
kind to its function. "Host" here means the isolated environment outside the sandbox under test.
"""
