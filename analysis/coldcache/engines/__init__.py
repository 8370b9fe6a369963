"""The engines, which run a plan and return measurements."""
