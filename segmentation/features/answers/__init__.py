"""A survey's answers: their order, from words or from codes, and the batteries that columns form."""
