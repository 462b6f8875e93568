add_library(maxent_kernels INTERFACE)
