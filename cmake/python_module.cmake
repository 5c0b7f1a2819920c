# The module frustum._core of the Python package. pip builds it: see python/backend.

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  python/arrays.cpp python/cameras.cpp python/drives.cpp python/module.cpp python/objects.cpp
  python/segmenter.cpp python/tracking.cpp)
target_link_libraries(_core PRIVATE frustum::check frustum::label frustum::results frustum::track)
# Other packages in the process may hold other versions of the same libraries.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# The libraries lie inside the source tree, where CMake adds no search path by itself.
cmake_path(GET JPEG_LIBRARY_RELEASE PARENT_PATH other_libraries)
set_target_properties(_core PROPERTIES INSTALL_RPATH ${other_libraries})

install(TARGETS _core LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT python)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/models DESTINATION ${CMAKE_INSTALL_DATADIR}/frustum
        COMPONENT python)
set(FRUSTUM_LIBRARY_LICENSES "" CACHE PATH "The licences of the libraries that go into the wheel")
if(FRUSTUM_LIBRARY_LICENSES)
  install(DIRECTORY ${FRUSTUM_LIBRARY_LICENSES}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses
          COMPONENT python)
endif()
