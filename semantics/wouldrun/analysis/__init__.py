"""Questions about every scenario of a job."""
