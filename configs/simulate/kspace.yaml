# A third of a test chart's k-space:  maxent simulate configs/simulate/kspace.yaml
phantom: chart
size: 128
peak: 1
measurement: fourier
sampled: 0.33
noise: {sigma: 0.005}
output: ../../samples/kspace.npy
truth: ../../out/kspace_truth.npy
