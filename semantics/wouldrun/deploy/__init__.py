"""What the platform rejects when a job is deployed, and the job made ready to evaluate."""
