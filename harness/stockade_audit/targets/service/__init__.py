"""Starts and calls the HTTP service, for the audit and the benchmark."""
