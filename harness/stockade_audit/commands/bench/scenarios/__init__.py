"""Each scenario is a module, whose name is the scenario's name on the command line.

It defines `TITLE` and `run_scenario(context, section)`, which adds its results to `section`.
"""

DEFAULT_SCENARIOS = ("latency",)
COMPARE_SCENARIO = "compare"  # needs --against, so it is not in ALL_SCENARIOS
ALL_SCENARIOS = (
    "latency",
    "idle",
    "cpu",
    "throughput",
    "submission",
    "programs",
    "runtimes",
    "precision",
    "accuracy",
    "crowd",
    "layers",
    "service",
)
