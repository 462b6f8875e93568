add_library(maxent_solver STATIC raster.cpp)
target_link_libraries(maxent_solver PUBLIC maxent_kernels)
