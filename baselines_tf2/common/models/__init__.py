"""The algorithms' base classes, and what these need for ``learn``, ``save`` and ``load``."""
