# Installs data/, and lets the programs and the library find it from their own place, in the build folder too.

install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/frustum)

file(RELATIVE_PATH data_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/frustum)
file(RELATIVE_PATH data_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/frustum)
set_property(SOURCE io/installed_files.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  FRUSTUM_LIBRARY_FROM_PROGRAMS="${libraries_from_programs}" FRUSTUM_DATA_FROM_LIBRARY="${data_from_library}"
  FRUSTUM_IS_PYTHON_PACKAGE=$<BOOL:${FRUSTUM_BUILD_PYTHON}>)
target_link_libraries(frustum_io PRIVATE ${CMAKE_DL_LIBS})

cmake_path(SET data_link NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${data_from_programs})
cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${data_link} is_in_build_folder)
if(is_in_build_folder)
  cmake_path(GET data_link PARENT_PATH data_parent)
  file(MAKE_DIRECTORY ${data_parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data ${data_link} SYMBOLIC)
endif()
