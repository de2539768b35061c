"""The public datasets: their layouts, downloads and checks."""
