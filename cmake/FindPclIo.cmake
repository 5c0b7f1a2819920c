# Finds PCL's readers as PclIo::PclIo. PCL's own package file also looks for VTK, Qt and OpenGL, and
# may export SIMD flags that change Eigen's alignment.

find_path(PclIo_INCLUDE_DIR pcl/io/pcd_io.h
  PATH_SUFFIXES pcl-1.16 pcl-1.15 pcl-1.14 pcl-1.13)
set(pcl_libraries "")
foreach(part io io_ply common)
  find_library(PclIo_${part}_LIBRARY pcl_${part})
  list(APPEND pcl_libraries ${PclIo_${part}_LIBRARY})
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(PclIo
  REQUIRED_VARS PclIo_io_LIBRARY PclIo_io_ply_LIBRARY PclIo_common_LIBRARY PclIo_INCLUDE_DIR)
if(PclIo_FOUND AND NOT TARGET PclIo::PclIo)
  add_library(PclIo::PclIo INTERFACE IMPORTED)
  target_include_directories(PclIo::PclIo INTERFACE ${PclIo_INCLUDE_DIR})
  target_link_libraries(PclIo::PclIo INTERFACE ${pcl_libraries})
endif()
