"""Making, storing and exchanging cameras."""
