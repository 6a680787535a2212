"""Errors, settings and file handling that every layer shares."""
