"""The default hash: dense cells stored modulo a small number, and a learned comparison."""
