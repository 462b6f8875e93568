find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/opencv.cmake)

add_library(maxent_formats STATIC
  byte_store.cpp codec.cpp commands.cpp dataset.cpp description.cpp encoding.cpp file.cpp fits_header.cpp
  image_file.cpp limits.cpp npy.cpp rearrange.cpp samples.cpp staged_outputs.cpp text.cpp wcs.cpp)
target_link_libraries(maxent_formats PUBLIC maxent_solver PRIVATE fmt::fmt Threads::Threads)
