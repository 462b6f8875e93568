# Undersampled Cartesian k-space, with the zero frequency in the middle:  maxent run configs/mri.yaml
# Paths start at this file's folder.
measurement: fourier
input: ../samples/kspace.npy        # complex; with no mask, a sample of exactly 0 was not measured
output: ../out/mri.npy
preview: ../out/mri.png

# mask: mask.npy                    # non-zero where sampled
# axes: cyx                         # c counts coils, which are joined by a root sum of squares
# fourier:
#   sensitivities: maps.npy         # or by their sensitivities, for one complex image
#   axes: yx                        # for slices of (z, y, x) that are transformed in the plane alone
