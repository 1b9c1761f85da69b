"""Quiz questions, and the misconceptions behind their wrong choices."""
