# Simulated captures with planted noise. The cameras validate and calibrate.
_target_: spn.training.extractor.planted_data.PlantedData
study: ${camera}
seed: ${seed}
split_seed: ${split_seed}
limit_photos: ${limit_photos}
batch_size: 16
patch: ${model.patch}
scenes: []
scenes_per_camera: 0
captures: ${simulation.captures}
uses: 4
flat_share: 0.17
simple_share: 0.2
phone_share: 0.4
validation_side: 512
validation_photos: 4
