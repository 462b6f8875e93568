# A fluorescence image from a camera whose calibration is known:  maxent run configs/microscopy.yaml
# Paths start at this file's folder. Channels and time points are taken from ImageJ or OME metadata.
input: ../samples/cells.tif
psf: ../samples/cells_psf.tif   # or one a channel: [dapi_psf.tif, gfp_psf.tif]
output: ../out/microscopy.tif
preview: ../out/microscopy.png

# From the camera's data sheet. Whatever you leave out is measured from the data.
noise:
  model: poisson
  gain: 0.5                     # photons a grey level
  offset: 100                   # the grey level of no light; it stays in the output
  read_noise: 1.5               # photons
