add_library(maxent_psf STATIC model.cpp)
target_link_libraries(maxent_psf PUBLIC maxent_config maxent_solver)
