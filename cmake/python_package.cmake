# The compiled part of the Python package: the module frustum._core, and beside it the program, the
# extensions and the libraries that they need. pip builds it: see python/backend.

file(GLOB bindings CONFIGURE_DEPENDS src/python/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE frustum::run)
# Other packages in the process may hold other versions of the same libraries.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
install(TARGETS _core RUNTIME_DEPENDENCY_SET libraries LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(products _core)

install(FILES CHANGELOG.md LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc PATTERN __pycache__ EXCLUDE)

if(FRUSTUM_PRIVATE_LIBRARIES)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${CMAKE_INSTALL_LIBDIR}
          PRE_INCLUDE_REGEXES "-frustum\\.so" PRE_EXCLUDE_REGEXES "."
          DIRECTORIES ${FRUSTUM_PRIVATE_LIBRARIES}/lib)
  install(DIRECTORY ${FRUSTUM_PRIVATE_LIBRARIES}/licenses DESTINATION ${CMAKE_INSTALL_DATADIR})
  # conda's compilers add their own folder to the search path, which no other machine should search.
  install(CODE [[
    set(folder ${CMAKE_INSTALL_PREFIX}/frustum)
    file(GLOB own ${folder}/_core*.so ${folder}/libfrustum-*.so)
    execute_process(COMMAND patchelf --force-rpath --set-rpath $ORIGIN ${own}
                    COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND patchelf --force-rpath --set-rpath $ORIGIN/.. ${folder}/bin/frustum
                    COMMAND_ERROR_IS_FATAL ANY)]])
endif()
