"""Recordings of an expert."""
