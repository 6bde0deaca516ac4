"""Transactions to customers: recency, frequency and monetary value."""
