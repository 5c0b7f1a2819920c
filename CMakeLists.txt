cmake_minimum_required(VERSION 3.25)
# C is enabled for the sake of HDF5's package file.
project(frustum VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Point-cloud instance segmentation from LiDAR scans and 2D boxes")

option(FRUSTUM_BUILD_PYTHON "Build the Python package: the program frustum, and the module" OFF)
if(FRUSTUM_BUILD_PYTHON)
  foreach(heavy TORCH HDF5 MPI PCL RERUN)
    set(FRUSTUM_WITH_${heavy} OFF)
  endforeach()
  # Everything lies in the package's own folder.
  set(CMAKE_INSTALL_BINDIR frustum/bin)
  set(CMAKE_INSTALL_LIBDIR frustum)
  set(CMAKE_INSTALL_DATADIR frustum/share)
endif()
option(FRUSTUM_WITH_TORCH "Build training, GPU inference and Mask R-CNN, which need LibTorch" ON)
option(FRUSTUM_WITH_CURL "Download models, which needs libcurl and OpenSSL" ON)
option(FRUSTUM_WITH_HDF5 "Write and read the stores of training, which needs HDF5" ON)
option(FRUSTUM_WITH_MPI "Share training and inference among ranks, which needs MPI" ON)
option(FRUSTUM_WITH_ONEDNN "Run DETR in bf16 on CPUs that have it, which needs oneDNN" ON)
option(FRUSTUM_WITH_ONNX "Run detectors in ONNX form, which needs ONNX Runtime" ON)
option(FRUSTUM_WITH_PCL "Read compressed PCD files and unusual PLY files, which needs PCL" ON)
option(FRUSTUM_WITH_LZF "Read compressed PCD files with liblzf instead of PCL" OFF)
option(FRUSTUM_WITH_RERUN "Build the viewer plugin, which needs Rerun's C++ SDK" ON)
option(FRUSTUM_WITH_ZIP "Write and read the zip files of CVAT, which needs libzip" ON)
option(FRUSTUM_BUILD_TESTS "Build the tests" OFF)
option(FRUSTUM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's compile time goes into the libraries' headers, which a batch of files reads once.
option(CMAKE_UNITY_BUILD "Compile the files of each target in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "How many files a batch has at most")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The modules are also linked into the shared library.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "As in a conda environment")
include(GNUInstallDirs)
# Installed files look for libraries beside themselves, and then where they were built against them.
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH $ORIGIN/${libraries_from_programs} $ORIGIN)
set(FRUSTUM_PRIVATE_LIBRARIES "" CACHE PATH "A prefix whose libraries go into the Python package")
if(FRUSTUM_PRIVATE_LIBRARIES)
  add_link_options(LINKER:-rpath-link,${FRUSTUM_PRIVATE_LIBRARIES}/lib)
else()
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
# Otherwise CMake pads the path with empty entries, which stand for the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_custom_target(extensions)  # What the programs and the library load on demand.
add_custom_target(products)  # All that is installed.
add_subdirectory(src)
add_subdirectory(apps)
if(FRUSTUM_BUILD_PYTHON)
  include(cmake/python_package.cmake)
  return()
endif()
if(FRUSTUM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/package.cmake)
