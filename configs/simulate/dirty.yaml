# Compact sources through a sparse interferometer:  maxent simulate configs/simulate/dirty.yaml
phantom: stars
size: 96
peak: 1
seed: 5
measurement: dirty_image
sampled: 0.02
noise: {sigma: 0.005}
output: ../../samples/dirty.fits
psf_output: ../../samples/dirty_beam.fits
truth: ../../out/dirty_truth.fits
