# The `bundle` target: maxent-bundle.tar.xz, the program with its libraries, for a machine with no packages.
add_custom_target(bundle
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:maxent> -DSOURCE=${PROJECT_SOURCE_DIR}
          -DWORK=${PROJECT_BINARY_DIR}/bundle-parts -DARCHIVE=${PROJECT_BINARY_DIR}/maxent-bundle.tar.xz
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle_pack.cmake
  DEPENDS maxent
  VERBATIM)
