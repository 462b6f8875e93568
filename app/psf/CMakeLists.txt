add_library(maxent_psf STATIC file.cpp model.cpp)
target_link_libraries(maxent_psf PUBLIC maxent_config maxent_formats maxent_solver PRIVATE fmt::fmt)
target_compile_options(maxent_psf PRIVATE ${MAXENT_PLUMBING_FLAGS})
