"""The constraint language: text is parsed into a tree of array operations, never run as code."""

from app.search.space.constraints.parser import Constraint, parse_constraints, parse_formulas

__all__ = ["Constraint", "parse_constraints", "parse_formulas"]
