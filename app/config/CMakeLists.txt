find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)  # The namespace came with version 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

add_library(maxent_config STATIC
  config.cpp document.cpp keys.cpp read.cpp rules.cpp schema.cpp spelling.cpp values.cpp write.cpp)
target_link_libraries(maxent_config PUBLIC maxent_formats nlohmann_json::nlohmann_json PRIVATE fmt::fmt yaml-cpp::yaml-cpp)
target_compile_options(maxent_config PRIVATE ${MAXENT_PLUMBING_FLAGS})
