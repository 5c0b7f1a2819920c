# Finds every library. Nothing is downloaded: environment.yml lists where they come from.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Exif REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(Isal REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdutf REQUIRED)
find_package(SmallGicp REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)

if(FRUSTUM_BUILD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
               OPTIONAL_COMPONENTS Development.SABIModule)
  find_package(nanobind CONFIG REQUIRED)
  # conda-forge's libfmt needs a newer C++ library than the one that a user's Python may load.
  set(fmt_library fmt::fmt-header-only)
else()
  set(fmt_library fmt::fmt)
endif()

if(FRUSTUM_WITH_HDF5)
  find_package(HDF5 REQUIRED COMPONENTS C)
  # HDF5 1.14 passes on the flags of its own release build, which do not suit one for debugging.
  get_target_property(hdf5_definitions HDF5::HDF5 INTERFACE_COMPILE_DEFINITIONS)
  if(hdf5_definitions)
    list(FILTER hdf5_definitions EXCLUDE REGEX "NDEBUG|_FORTIFY_SOURCE")
    set_property(TARGET HDF5::HDF5 PROPERTY INTERFACE_COMPILE_DEFINITIONS ${hdf5_definitions})
  endif()
  set(HIGHFIVE_FIND_HDF5 OFF)
  find_package(HighFive REQUIRED)
elseif(FRUSTUM_WITH_TORCH)
  message(FATAL_ERROR "Training needs HDF5: set FRUSTUM_WITH_HDF5=ON or FRUSTUM_WITH_TORCH=OFF")
endif()

if(FRUSTUM_WITH_CURL)
  find_package(CURL 7.85 REQUIRED)  # Before 7.83, a redirect took a token along to another port.
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
endif()

if(FRUSTUM_WITH_ONEDNN)
  find_package(dnnl 3 CONFIG REQUIRED)
  if(NOT DNNL_CPU_RUNTIME MATCHES "^(THREADPOOL|SEQ)$")
    message(FATAL_ERROR "This oneDNN starts threads of its own: install its threadpool or its "
                        "sequential variant, or set FRUSTUM_WITH_ONEDNN=OFF")
  endif()
endif()

if(FRUSTUM_WITH_ONNX)
  find_package(OnnxRuntime REQUIRED)
  if(NOT FRUSTUM_PRIVATE_LIBRARIES)  # Theirs is old, and another on the PATH must not win.
    find_package(Protobuf CONFIG QUIET)
  endif()
  if(NOT Protobuf_FOUND)  # Older versions come with no package file.
    find_package(Protobuf MODULE REQUIRED)
  endif()
endif()

if(FRUSTUM_WITH_PCL)
  find_package(PclIo REQUIRED)
endif()

if(FRUSTUM_WITH_LZF)
  find_package(Lzf REQUIRED)
endif()

if(FRUSTUM_WITH_ZIP)
  find_package(Libzip REQUIRED)
endif()

if(FRUSTUM_WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

if(FRUSTUM_WITH_TORCH)
  find_package(Torch REQUIRED)
endif()

if(FRUSTUM_WITH_RERUN)
  find_package(rerun_sdk REQUIRED)
endif()

# Without NCCL, GPUs sum their gradients through the host.
if(TARGET torch_cuda AND FRUSTUM_WITH_MPI)
  find_path(NCCL_INCLUDE_DIR nccl.h)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2)
endif()

if(FRUSTUM_BUILD_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()
