"""What an edit made worse, and what it made better."""
