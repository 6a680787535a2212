"""Hardpoints from other tools: Adams Car, Project Chrono and tables from CAD."""
