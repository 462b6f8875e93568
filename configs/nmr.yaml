# A spectrum whose indirect dimension is sampled non-uniformly:  maxent run configs/nmr.yaml
# Paths start at this file's folder. Each column is reconstructed by itself, and all share one alpha.
measurement: fourier
input: ../samples/interferogram.npy # complex: time along y, with t = 0 in the middle; frequency along x
output: ../out/nmr.npy
fourier:
  axes: y

entropy:
  signed: true                      # keeps peaks of both signs

# mask: schedule.txt                # the rows that were sampled, counted from 0; otherwise those that are not 0
