# Simulated cameras of one model, over photos that scikit-image ships.
_target_: spn.datasets.simulated.simulated_study
shape: ${simulation.shape}
flat: ${simulation.flat}
natural: ${simulation.natural}
cameras: ${simulation.cameras}
seed: 0
