# The modules, from the bottom up. docs/architecture.md says what each is for.

configure_file(core/version.hpp.in ${PROJECT_BINARY_DIR}/generated/core/version.hpp)

frustum_module(core PUBLIC Eigen3::Eigen ${fmt_library} TBB::tbb)

frustum_module(geometry USES core)
frustum_module(scan USES geometry)
frustum_module(odometry USES scan PRIVATE SmallGicp::SmallGicp)

frustum_module(io USES core
  PUBLIC Isal::Isal nlohmann_json::nlohmann_json
  PRIVATE FastFloat::fast_float pugixml::pugixml simdutf::simdutf tomlplusplus::tomlplusplus
           yaml-cpp::yaml-cpp)
include(${PROJECT_SOURCE_DIR}/cmake/bundled_data.cmake)
if(FRUSTUM_WITH_CURL)
  frustum_extension(curl io/curl_extension.cpp frustum::io CURL::libcurl OpenSSL::Crypto)
endif()
if(FRUSTUM_WITH_ZIP)
  frustum_extension(zip io/zip_extension.cpp Libzip::Libzip)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed_presets.cmake)
frustum_embed_presets(rigs formats/rigs.inc)
frustum_module(formats USES io
  PRIVATE FastFloat::fast_float Exif::Exif JPEG::JPEG PNG::PNG)
if(FRUSTUM_WITH_LZF)
  target_compile_definitions(frustum_formats PRIVATE FRUSTUM_WITH_LZF)
  target_link_libraries(frustum_formats PRIVATE Lzf::Lzf)
endif()
if(FRUSTUM_WITH_PCL)
  frustum_extension(pcl formats/cloud/pcl_extension.cpp frustum::formats PclIo::PclIo)
  # Its warning is about Eigen's memory, of which none passes between PCL and the decoder.
  target_compile_definitions(frustum_pcl_extension PRIVATE PCL_SILENCE_MALLOC_WARNING)
endif()

frustum_module(sources USES formats scan)

frustum_module(results USES sources)
frustum_module(correct USES results)
frustum_module(exports USES correct)

frustum_module(train/runtime USES formats)
if(FRUSTUM_WITH_MPI)
  frustum_extension(mpi train/runtime/mpi_extension.cpp MPI::MPI_C)
  target_compile_definitions(frustum_mpi_extension PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

frustum_module(eval USES results)
include(${PROJECT_SOURCE_DIR}/cmake/embed_text.cmake)
frustum_embed_text(report/review/review.html report/review/review.css report/review/edits.js
                   report/review/pictures.js report/review/review.js)
frustum_module(report USES correct eval)

frustum_module(kernels
  SOURCES gpu_plan.cpp point_chain.cpp point_mlp.cpp simd.cpp softmax.cpp sparse_conv.cpp
          sparse_product.cpp strip_kernel.cpp strips.cpp winograd.cpp
  PRIVATE Eigen3::Eigen)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(frustum_kernels PRIVATE kernels/simd_avx512.cpp kernels/simd_sse2.cpp
                 kernels/strip_avx2.cpp kernels/strip_avx512.cpp kernels/strip_avx512_bf16.cpp)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  target_sources(frustum_kernels PRIVATE kernels/strip_neon_bf16.cpp)
endif()
# Standard C++ would not join a product and a sum into one instruction.
target_compile_options(frustum_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
set_source_files_properties(kernels/softmax.cpp kernels/winograd.cpp
  PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
# Several of its files compile one header for different instruction sets.
set_target_properties(frustum_kernels PROPERTIES UNITY_BUILD OFF)
include(${PROJECT_SOURCE_DIR}/cmake/gpu_kernels.cmake)
if(TARGET torch_cuda)
  frustum_cuda_source(frustum_kernels kernels/gpu_mlp.cu)
else()
  target_sources(frustum_kernels PRIVATE kernels/gpu_absent.cpp)
endif()

frustum_module(engine USES formats kernels scan)
if(FRUSTUM_WITH_ONEDNN)
  frustum_extension(onednn engine/layers/onednn_extension.cpp DNNL::dnnl)
endif()
frustum_module(track USES engine odometry)
frustum_module(propose USES engine sources)
if(FRUSTUM_WITH_ONNX)
  # A target of its own keeps the generated code apart from the project's warnings.
  set(protoc_out ${PROJECT_BINARY_DIR}/protoc)
  file(MAKE_DIRECTORY ${protoc_out})
  add_library(frustum_tensor_places OBJECT propose/onnx/tensor_places.proto)
  protobuf_generate(TARGET frustum_tensor_places APPEND_PATH PROTOC_OUT_DIR ${protoc_out})
  set_target_properties(frustum_tensor_places PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(frustum_tensor_places SYSTEM PUBLIC ${protoc_out})
  target_link_libraries(frustum_tensor_places PUBLIC protobuf::libprotobuf)
  frustum_extension(onnx propose/onnx/session_extension.cpp
                    frustum_tensor_places OnnxRuntime::OnnxRuntime)
endif()

frustum_module(sim USES propose)
frustum_module(label USES propose)
frustum_module(motion USES label odometry)
frustum_module(check USES propose report)
frustum_module(witness USES label track)
frustum_module(run USES check motion witness)

if(FRUSTUM_WITH_HDF5)
  frustum_module(train/samples USES motion results
    PRIVATE HDF5::HDF5 HighFive::HighFive Threads::Threads)
  # Failures are thrown, so HighFive need not print them too.
  target_compile_definitions(frustum_samples PRIVATE HIGHFIVE_LOG_LEVEL=50)
  frustum_extension(hdf5 train/samples/store_extension.cpp frustum::samples)
endif()

if(FRUSTUM_WITH_RERUN)
  frustum_module(viewer USES label results track
    PRIVATE rerun_sdk Threads::Threads tomlplusplus::tomlplusplus)
endif()

if(NOT FRUSTUM_BUILD_PYTHON)
  include(${PROJECT_SOURCE_DIR}/cmake/library.cmake)
endif()

if(NOT FRUSTUM_WITH_TORCH)
  return()
endif()

frustum_module(train/models TORCH USES engine)
# at::parallel_for is inline, and runs on one thread in a file that is compiled without OpenMP.
set_source_files_properties(train/models/pointnet/fused_mlp.cpp train/models/pillars/fused_conv.cpp
  PROPERTIES COMPILE_OPTIONS -fopenmp)
target_link_options(frustum_models INTERFACE -fopenmp)
frustum_extension(torch train/models/torch_extension.cpp frustum::models)

frustum_embed_presets(presets training/presets.inc)
frustum_embed_presets(mask_presets training/mask_presets.inc)
frustum_embed_presets(proposer_presets training/proposer_presets.inc)
frustum_embed_presets(track_presets training/track_presets.inc)
frustum_module(train/training TORCH USES eval label models report runtime samples sim track)

frustum_module(train/bench TORCH USES run sim training)

frustum_module(train/doctor TORCH USES sim training
  PRIVATE HDF5::HDF5)

if(TARGET torch_cuda)
  frustum_cuda_source(frustum_models train/models/pointnet/batch_stages.cu)
  foreach(module engine models training doctor)
    target_compile_definitions(frustum_${module} PRIVATE FRUSTUM_WITH_CUDA)
  endforeach()
endif()
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  foreach(module training doctor)
    target_compile_definitions(frustum_${module} PRIVATE FRUSTUM_WITH_NCCL)
    target_include_directories(frustum_${module} SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
    target_link_libraries(frustum_${module} PRIVATE ${NCCL_LIBRARY})
  endforeach()
endif()
