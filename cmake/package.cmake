# What is installed beside the programs and the library, and the archive of it all.

install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(flavor cpu)
set(environment environment.yml)
if(TARGET torch_cuda)
  set(flavor cuda)
  set(environment environment-cuda.yml)
endif()
install(FILES ${environment} DESTINATION ${CMAKE_INSTALL_DATADIR}/frustum RENAME environment.yml)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME frustum-${PROJECT_VERSION}-${flavor})
set(CPACK_INCLUDE_TOPLEVEL_DIRECTORY OFF)  # It is unpacked into an environment.
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
