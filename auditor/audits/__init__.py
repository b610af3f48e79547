"""One audit from input to record: sample, plan, run, gates and replay."""
