# The shared library frustum::frustum, and what lets others find it. Its users need only Eigen.

add_library(frustum_api SHARED api/detector.cpp api/load.cpp api/recording.cpp api/segmenter.cpp)
add_library(frustum::frustum ALIAS frustum_api)
set_target_properties(frustum_api PROPERTIES
  OUTPUT_NAME frustum EXPORT_NAME frustum
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_compile_features(frustum_api PUBLIC cxx_std_20)
target_include_directories(frustum_api PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(frustum_api PUBLIC Eigen3::Eigen PRIVATE frustum::run
  $<LINK_LIBRARY:WHOLE_ARCHIVE,frustum_track>)
set_property(TARGET frustum_api PROPERTY LINK_LIBRARY_OVERRIDE_frustum_track WHOLE_ARCHIVE)
target_link_options(frustum_api PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map LINKER:--no-undefined
  LINKER:--as-needed )
# conda's linker does not follow the library's own search path to what that needs.
cmake_path(GET JPEG_LIBRARY_RELEASE PARENT_PATH other_libraries)
target_link_options(frustum_api INTERFACE
  LINKER:-rpath-link,${other_libraries})
frustum_forbid_torch(frustum_api)
add_dependencies(frustum_api extensions)
add_dependencies(products frustum_api)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/frustum)
install(TARGETS frustum_api EXPORT frustum-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(EXPORT frustum-targets NAMESPACE frustum:: DESTINATION ${package_folder})
write_basic_package_version_file(frustum-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/frustum-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/frustum-config-version.cmake
        DESTINATION ${package_folder})
