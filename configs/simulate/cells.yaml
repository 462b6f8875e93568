# Fluorescent filaments on an sCMOS camera:  maxent simulate configs/simulate/cells.yaml
phantom: cells
size: [192, 256]
peak: 3000
seed: 1
psf: {model: gaussian, fwhm: 4}
noise: {gain: 0.5, offset: 100, read_noise: 1.5}
bits: 16
output: ../../samples/cells.tif
psf_output: ../../samples/cells_psf.tif
truth: ../../out/cells_truth.tif
