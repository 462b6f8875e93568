# A test chart through a soft lens, on an 8-bit camera:  maxent simulate configs/simulate/chart.yaml
# For a picture of your own, replace phantom and size by "input: sharp.png".
phantom: chart
size: 256
peak: 220
psf: {model: gaussian, fwhm: 3.5}
noise: {sigma: 1.5}
bits: 8
output: ../../samples/chart.png
truth: ../../out/chart_truth.tif
