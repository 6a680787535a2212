"""Suspension linkages: hardpoints, solver, metrics, sweeps and lookups."""
