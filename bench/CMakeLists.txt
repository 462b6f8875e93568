add_executable(bench_dropping dropping.cpp)
target_link_libraries(bench_dropping PRIVATE maxent_solver)

if(MAXENT_APP)
  add_subdirectory(formats)
endif()

if(MAXENT_WITH_CUDA)
  add_executable(bench_convolution convolution.cu)
  target_link_libraries(bench_convolution PRIVATE maxent_solver maxent_kernels)
endif()
