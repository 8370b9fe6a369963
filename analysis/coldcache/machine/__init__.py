"""Machines: the core, the caches and the memory that code runs on."""
