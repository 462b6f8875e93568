add_executable(maxent
  batch.cpp convert.cpp info.cpp job_options.cpp main.cpp progress_line.cpp psf.cpp run.cpp simulate.cpp tune.cpp)
target_link_libraries(maxent PRIVATE maxent_batch maxent_psf maxent_run maxent_simulate maxent_tuner fmt::fmt)
target_compile_options(maxent PRIVATE ${MAXENT_PLUMBING_FLAGS})
set_target_properties(maxent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
target_include_directories(maxent SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
