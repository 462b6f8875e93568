# A dirty map and its beam:  maxent run configs/radio.yaml
# Paths start at this file's folder. A cube is done plane by plane, with one beam or one a plane.
measurement: dirty_image
input: ../samples/dirty.fits
psf: ../samples/dirty_beam.fits     # at twice the map's size; a smaller beam confines the model to the centre
output: ../out/radio_model.fits     # flux a pixel
restored: ../out/radio.fits         # flux a beam: the model through the clean beam, plus the residual
preview: ../out/radio.png

# total_flux: 21.9                  # from a single dish, where the shortest baselines miss extended emission
# exposure: primary_beam.fits       # both outputs are divided by it
# noise:
#   sigma: 0.005                    # the map's thermal noise; otherwise taken from the residual
