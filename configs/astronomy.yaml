# A telescope image, with a star as the PSF:  maxent run configs/astronomy.yaml
# Paths start at this file's folder. Only input, psf and output are needed.
input: ../samples/stars.fits
psf: ../samples/stars_psf.fits
output: ../out/astronomy.fits   # keeps the header: WCS, units and the rest
preview: ../out/astronomy.png
report: ../out/astronomy.json

# The noise is measured from the data. Where you know it, say so:
# noise:
#   gain: 1.5                   # electrons an ADU
#   read_noise: 4               # electrons
#
# For a calibrated frame with its own error and quality planes:
# input: frame_flt.fits[SCI]
# mask: frame_flt.fits[DQ]      # non-zero is bad
# noise:
#   sigma: frame_flt.fits[ERR]
#
# A sky level given here is left out of the output:
# background: 40
