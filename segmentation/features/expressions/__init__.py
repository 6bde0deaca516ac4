"""The SQL expressions of filters and derived columns. These modules load sqlglot: import them when needed."""
