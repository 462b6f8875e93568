# Peaks whose columns are sampled at 40% of their increments:  maxent simulate configs/simulate/interferogram.yaml
phantom: stars
size: [128, 96]
seed: 2
measurement: fourier
fourier: {axes: y}
sampled: 0.4
noise: {sigma: 0.5}
output: ../../samples/interferogram.npy
truth: ../../out/interferogram_truth.npy
