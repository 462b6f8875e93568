add_library(maxent_simulate STATIC phantoms.cpp sampling.cpp simulate.cpp)
target_link_libraries(maxent_simulate PUBLIC maxent_config PRIVATE maxent_run)
