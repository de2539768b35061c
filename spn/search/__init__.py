"""How a probe lies on a sensor: the geometry, and the search for it on plain arrays."""
