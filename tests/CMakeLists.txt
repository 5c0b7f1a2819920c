include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What `scripts/test --sanitize` builds and runs: the code that reads users' files or raw buffers.
add_custom_target(sanitized_tests)

# frustum_test(NAME [SANITIZED] [TORCH] SOURCES file... LIBRARIES lib...)
function(frustum_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED;TORCH" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE FRUSTUM_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data")
  target_compile_options(${name} PRIVATE -Og)  # The tests spend their time in the modules.
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  if(NOT arg_TORCH)
    frustum_forbid_torch(${name})
  endif()
  if(arg_SANITIZED)
    add_dependencies(sanitized_tests ${name})
    set(label LABELS sanitized)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600 ${label})
endfunction()

find_package(ZLIB REQUIRED)
frustum_test(parser_tests SANITIZED
  SOURCES unit/calibration_forms_test.cpp unit/detections_test.cpp unit/fuzz_test.cpp
          unit/image_file_test.cpp unit/image_objects_test.cpp unit/io_binary_test.cpp
          unit/io_layout_test.cpp unit/io_text_test.cpp unit/object_forms_test.cpp
          unit/settings_test.cpp unit/timeline_test.cpp
  LIBRARIES frustum::correct frustum::propose frustum::sim ZLIB::ZLIB)
if(FRUSTUM_WITH_PCL)
  target_compile_definitions(parser_tests PRIVATE FRUSTUM_WITH_PCL)
  add_dependencies(parser_tests frustum_pcl_extension)
endif()

frustum_test(labeller_tests SANITIZED
  SOURCES unit/assembly_test.cpp unit/ground_test.cpp unit/labeller_test.cpp unit/pillars_test.cpp
  LIBRARIES frustum::label frustum::sim)

if(FRUSTUM_WITH_HDF5)
  frustum_test(unit_tests
    SOURCES unit/augment_test.cpp unit/eval_test.cpp unit/geometry_test.cpp unit/lens_test.cpp
            unit/neighbourhood_test.cpp unit/pipeline_test.cpp unit/prefetcher_test.cpp
            unit/report_test.cpp unit/runtime_test.cpp unit/sim_examples_test.cpp
            unit/sim_sensor_test.cpp unit/sim_test.cpp unit/sim_world_test.cpp unit/store_test.cpp
            unit/tracking_test.cpp
    LIBRARIES frustum::run frustum::runtime frustum::samples frustum::sim)
endif()

frustum_test(engine_tests SANITIZED
  SOURCES engine/all_kernels.cpp engine/allocations.cpp engine/engine_test.cpp
          engine/point_chain_test.cpp unit/kernels_test.cpp
  LIBRARIES frustum::label frustum::results frustum::sim)
# The emulated kernels pass wide vectors, but never out of their file.
target_compile_options(engine_tests PRIVATE -Wno-psabi)
target_link_options(engine_tests PRIVATE LINKER:--wrap=_Znwm)

frustum_test(image_layer_tests SANITIZED SOURCES engine/image_layers_test.cpp LIBRARIES frustum::engine)
target_compile_options(image_layer_tests PRIVATE -Wno-psabi)
if(FRUSTUM_WITH_ONEDNN)
  target_compile_definitions(image_layer_tests PRIVATE FRUSTUM_WITH_ONEDNN)
  add_dependencies(image_layer_tests frustum_onednn_extension)
endif()

frustum_test(library_tests SOURCES library/library_test.cpp LIBRARIES frustum::frustum)
if(FRUSTUM_SANITIZE)  # The runtime must be loaded before the library.
  target_link_options(library_tests PRIVATE -fsanitize=address,undefined)
endif()
target_compile_definitions(library_tests PRIVATE
  FRUSTUM_SCENES="${CMAKE_CURRENT_SOURCE_DIR}/data/version_2/scenes")
if(FRUSTUM_WITH_PCL)
  target_compile_definitions(library_tests PRIVATE FRUSTUM_WITH_PCL)
  target_link_libraries(library_tests PRIVATE PclIo::PclIo)
endif()

if(FRUSTUM_WITH_CURL)  # Lets the Python tests download from servers of their own.
  add_executable(hub_probe networks/hub_probe.cpp)
  target_link_libraries(hub_probe PRIVATE frustum::formats)
  add_dependencies(hub_probe frustum_curl_extension)
endif()

frustum_test(gpu_tests
  SOURCES gpu/cuda_backend.cpp gpu/emulated_arithmetic.cpp gpu/emulated_backend.cpp gpu/emulator.cpp
          gpu/fiber.cpp gpu/gpu_mlp_test.cpp gpu/gpu_plan_test.cpp gpu/problem.cpp
  LIBRARIES frustum::kernels)
if(TARGET torch_cuda)
  target_compile_definitions(gpu_tests PRIVATE FRUSTUM_WITH_CUDA)
  target_link_libraries(gpu_tests PRIVATE CUDA::cudart)
endif()

if(FRUSTUM_WITH_ONNX)  # Lets the Python tests compare the detectors with their own packages.
  add_executable(onnx_probe onnx/onnx_probe.cpp)
  target_link_libraries(onnx_probe PRIVATE frustum::propose)
  add_dependencies(onnx_probe frustum_onnx_extension)
  frustum_forbid_torch(onnx_probe)
endif()

if(FRUSTUM_WITH_TORCH)
  frustum_test(torch_tests TORCH
    SOURCES networks/capture_test.cpp networks/cpu_graph.cpp networks/fast_path_test.cpp
            networks/mask_rcnn_test.cpp networks/model_test.cpp networks/operator_watch.cpp
            networks/point_loss_test.cpp networks/proposer_test.cpp networks/refiner_test.cpp
            networks/track_refiner_test.cpp networks/training_test.cpp
    LIBRARIES frustum::sim frustum::training ${TORCH_LIBRARIES})

  add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)  # So that the linters see them.

  # Lets the Python tests compare the networks with PyTorch.
  foreach(probe detr_probe mask_probe net_probe)
    add_executable(${probe} networks/${probe}.cpp)
    target_link_libraries(${probe} PRIVATE frustum::training ${TORCH_LIBRARIES})
  endforeach()
  target_include_directories(detr_probe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endif()
