# Grey patches with Gaussian noise. The cameras validate and calibrate.
_target_: spn.training.extractor.gaussian_data.GaussianData
study: ${camera}
seed: ${seed}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
batch_size: 32
patch: ${model.patch}
scenes: []  # The paper used the 400 photos of DnCNN's authors; by default scikit-image's.
sigma: 3
patches: ${simulation.gaussian_patches}
validation_side: 512
validation_photos: 4
