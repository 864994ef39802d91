"""From a job to bound artifacts. `run.py` has the steps in order."""
