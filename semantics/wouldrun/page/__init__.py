"""The data of the HTML page, which holds no rules of its own."""
