"""Streaming anomaly detection that learns from a few labels."""
