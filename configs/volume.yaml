# A z stack with a 3D PSF, reconstructed as one volume:  maxent run configs/volume.yaml
# Paths start at this file's folder. With a 2D PSF, each slice would be reconstructed by itself.
input: ../samples/beads.tif
psf: ../samples/beads_psf.tif   # sampled at the stack's voxel size
output: ../out/volume.tif
preview: ../out/volume.png      # maximum projections along z and y

axes: zyx                       # needed only where the file's metadata is missing or wrong
pixel_size: [0.1, 0.1, 0.1]     # likewise; z, y, x in any one unit
memory_limit: 2GB               # a larger stack is done a tile at a time

entropy:
  prior: curvature              # suits smooth fluorescence; naming a prior shortens the search on a CPU
