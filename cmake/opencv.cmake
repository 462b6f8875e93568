# maxent::opencv: OpenCV's core, imgproc and imgcodecs. Debian's packages for single modules, which are far smaller
# than libopencv-dev, have no OpenCVConfig.cmake.
include_guard(GLOBAL)

find_path(OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_path(OPENCV_CONFIG_INCLUDE_DIR opencv2/cvconfig.h PATH_SUFFIXES opencv4 REQUIRED)
add_library(maxent::opencv INTERFACE IMPORTED GLOBAL)
target_include_directories(maxent::opencv INTERFACE ${OPENCV_INCLUDE_DIR} ${OPENCV_CONFIG_INCLUDE_DIR})
foreach(module imgcodecs imgproc core)
  find_library(OPENCV_${module}_LIBRARY opencv_${module} REQUIRED)
  target_link_libraries(maxent::opencv INTERFACE ${OPENCV_${module}_LIBRARY})
endforeach()
