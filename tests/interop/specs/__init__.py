"""Validates the simulator's record of requests and replies against the vendors' own specs.

Each spec is turned into `model.Operation`s with closed JSON Schemas. What a spec is known to leave
out or get wrong is in `gaps.py`, and nowhere else.
"""
