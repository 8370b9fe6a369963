"""What `leak`, `check` and `harden` share: pairs of runs, verdicts, witnesses and findings."""
