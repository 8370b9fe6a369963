"""Machine files, example studies and the gem5 system."""
