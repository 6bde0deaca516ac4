"""Building blocks for SQL. They load sqlglot, which is slow: import them where SQL is written."""
