"""From flags and torchart.yaml to jobs."""
