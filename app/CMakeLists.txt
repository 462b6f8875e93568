find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Code that touches no pixels compiles in half the time this way, and runs as fast.
set(MAXENT_PLUMBING_FLAGS "$<$<CONFIG:Release>:-O1>")

add_subdirectory(formats)
add_subdirectory(config)
