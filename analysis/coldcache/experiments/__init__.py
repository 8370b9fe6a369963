"""Experiments: a workload on a machine in a scenario, lowered to a plan for an engine."""
