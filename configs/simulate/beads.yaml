# A confocal stack of shells and beads, in photon counts:  maxent simulate configs/simulate/beads.yaml
phantom: beads
size: [16, 48, 48]
peak: 600
seed: 2
psf: {model: gaussian, fwhm: [4, 2.3, 2.3]}
bits: 8
output: ../../samples/beads.tif
psf_output: ../../samples/beads_psf.tif
truth: ../../out/beads_truth.tif
