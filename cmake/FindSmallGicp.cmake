# Finds small_gicp's headers as SmallGicp::SmallGicp. Its compiled helpers are not needed.

find_path(SmallGicp_INCLUDE_DIR small_gicp/registration/registration.hpp)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SmallGicp REQUIRED_VARS SmallGicp_INCLUDE_DIR)

if(SmallGicp_FOUND AND NOT TARGET SmallGicp::SmallGicp)
  add_library(SmallGicp::SmallGicp INTERFACE IMPORTED)
  target_include_directories(SmallGicp::SmallGicp INTERFACE ${SmallGicp_INCLUDE_DIR})
endif()
