"""Whether a secret can change what an observer sees, for all that a workload allows.

`check`, `leak`, `harden` and `study` all say `proved` by this. coverage.py makes the tainted runs
of tracking.py, gaps.py says what they left out, and standing.py is the short answer.
"""
