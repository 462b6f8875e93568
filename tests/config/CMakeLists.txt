maxent_test(config_test SOURCES config_test.cpp LIBRARIES maxent_config)
target_compile_definitions(config_test PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/configuration.md")

# Compiled so that it keeps up with the code; fuzz_config.cpp says how to run it.
add_library(fuzz_config OBJECT fuzz_config.cpp)
target_link_libraries(fuzz_config PRIVATE maxent_config)
