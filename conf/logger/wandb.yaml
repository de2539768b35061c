# Weights & Biases, beside the files in the run folder.
_target_: spn.experiments.dashboard.Dashboard
project: spn-forensics
entity: null
group: null  # By default the name of the sweep's folder.
offline: true  # Nothing leaves this machine unless this is false.
photos: false  # Log pictures that show your own photos: residuals, maps and saliency.
