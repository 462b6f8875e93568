# Stars and galaxies through the atmosphere, on a CCD:  maxent simulate configs/simulate/stars.yaml
phantom: stars
size: 192
peak: 40000
seed: 3
psf: {model: moffat, fwhm: 3.5}
noise: {gain: 1.5, read_noise: 4}
bits: 16
output: ../../samples/stars.fits
psf_output: ../../samples/stars_psf.fits
truth: ../../out/stars_truth.fits
