# Only the run folder, where training always writes metrics.csv and training.png.
