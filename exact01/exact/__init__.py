"""Exact linear algebra on rows: signs, rank, bases and separability."""
