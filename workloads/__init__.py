"""The built-in workloads: C sources, their workload files and their table generators."""
