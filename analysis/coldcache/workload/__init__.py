"""Workloads: from a workload file to a loaded ARM image."""
