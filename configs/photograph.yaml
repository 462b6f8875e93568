# A soft photograph or scan, with no measured PSF:  maxent run configs/photograph.yaml
# Paths start at this file's folder.
input: ../samples/chart.png
output: ../out/photograph.tif   # floating point, so that nothing is clipped
preview: ../out/photograph.png

# Too small a width leaves the picture soft; too large a one puts dark rims on edges.
psf:
  model: gaussian
  fwhm: 3.5                     # pixels

# Blur acts on light, so JPEGs and files tagged sRGB are made linear for the solve and encoded again after it.
# Say srgb for a photograph that has lost its tag.
encoding: auto
