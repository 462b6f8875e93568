# Many inputs, and a sweep of alpha:  maxent batch configs/batch.yaml
# Paths start at this file's folder. Run it again, and it does only what is left or has changed.
input: ../samples/stars*.fits        # a glob, a folder or a list; the job's own PSFs and maps are left out
psf: ../samples/stars_psf.fits       # or one for each input: psfs/{stem}.fits
output: ../out/batch/{stem}_{alpha}.fits
report: ../out/batch/{stem}_{alpha}.json

entropy:
  prior: pixel
  shared: files                      # one automatic choice for all files, so that they stay comparable
sweep:                               # leave this out, with {alpha}, to have alpha chosen
  alpha: [0.01, 0.1, 1]
