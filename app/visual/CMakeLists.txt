add_library(maxent_visual STATIC picture.cpp preview.cpp projection.cpp stretch.cpp)
target_link_libraries(maxent_visual PUBLIC maxent_solver PRIVATE fmt::fmt maxent::opencv)
