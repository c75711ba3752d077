"""The isolated environment in which every trial runs, including unconfined control runs.

client.py             IsolatedEnvironment: starts the server and sends it jobs
server.py             forks PID 1 of a new pid namespace for each job, and cleans up after it
rootfs.py             creates the other namespaces and the mounts, in that PID 1
trial_environment.py  TrialEnvironment: the interface that the job's function receives
"""
