"""Workloads: a program, with named buffers and named calls."""
