# The modules, from the bottom up. docs/architecture.md says what each is for.

configure_file(core/version.hpp.in ${PROJECT_BINARY_DIR}/generated/core/version.hpp)

frustum_module(core
  SOURCES calibration.cpp classes.cpp device.cpp error.cpp frames.cpp image_objects.cpp
          lidar_box.cpp placement.cpp projector.cpp road_classes.cpp run_mask.cpp upright.cpp
  PUBLIC Eigen3::Eigen ${fmt_library} TBB::tbb)

frustum_module(geometry
  SOURCES box_masks.cpp box_window.cpp boxes.cpp camera_view.cpp image_sample.cpp neighbourhood.cpp
          overlap.cpp scaled_image.cpp smooth_resize.cpp true_object.cpp assignment.cpp
  USES core)

frustum_module(io
  SOURCES bundled_models.cpp extensions.cpp file_lock.cpp files.cpp folder_lock.cpp http.cpp
          installed_files.cpp json.cpp scratch_folder.cpp settings.cpp text.cpp xml.cpp yaml.cpp
  USES core
  PUBLIC Isal::Isal nlohmann_json::nlohmann_json
  PRIVATE FastFloat::fast_float Iconv::Iconv pugixml::pugixml tomlplusplus::tomlplusplus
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
frustum_module(formats
  SOURCES calibration/calibration_tree.cpp calibration/calibration_values.cpp
          calibration/camera_file.cpp calibration/camera_keys.cpp calibration/key_index.cpp
          calibration/lens_models.cpp calibration/rig_camera.cpp calibration/rig_file.cpp
          calibration/transform_file.cpp cloud/bin_scan.cpp cloud/cloud_file.cpp
          cloud/cloud_header.cpp cloud/labelled_cloud.cpp cloud/las_scan.cpp cloud/npy_scan.cpp
          cloud/scan_file.cpp cloud/text_scan.cpp coco/coco_boxes.cpp coco/coco_json.cpp
          image/image_file.cpp image/instance_mask.cpp image/jpeg_codec.cpp image/plain_png.cpp
          image/png_codec.cpp kitti/kitti_calibration.cpp
          kitti/kitti_labels.cpp labels/label_forms.cpp labels/lidar_labels.cpp
          nuscenes/nuscenes_names.cpp nuscenes/table_rows.cpp tensorboard/event_file.cpp
          trajectory/trajectory_files.cpp weights/config_object.cpp weights/hub_cache.cpp
          weights/hub_client.cpp weights/model_hub.cpp weights/preprocessing.cpp
          weights/safetensors.cpp weights/tensor_values.cpp yolo/box_classes.cpp yolo/yolo_boxes.cpp
          labels/datumaro_labels.cpp cloud/binary_cloud.cpp
  USES io
  PRIVATE FastFloat::fast_float JPEG::JPEG PNG::PNG)
if(FRUSTUM_WITH_LZF)
  target_compile_definitions(frustum_formats PRIVATE FRUSTUM_WITH_LZF)
  target_link_libraries(frustum_formats PRIVATE Lzf::Lzf)
endif()
if(FRUSTUM_WITH_PCL)
  frustum_extension(pcl formats/cloud/pcl_decoder.cpp frustum::formats PclIo::PclIo)
  # Its warning is about Eigen's memory, of which none passes between PCL and the decoder.
  target_compile_definitions(frustum_pcl_extension PRIVATE PCL_SILENCE_MALLOC_WARNING)
endif()

frustum_module(sources
  SOURCES bags.cpp class_map.cpp frame_source.cpp label_source.cpp scene_files.cpp split.cpp text_format.cpp
          view_labels.cpp folder/folder_source.cpp folder/kitti_layout.cpp folder/label_store.cpp
          folder/name_times.cpp folder/scan_list.cpp folder/scene_index.cpp folder/scene_layout.cpp
          folder/scene_pairs.cpp folder/timeline.cpp images/coco_source.cpp images/image_source.cpp
          images/kitti_images.cpp nuscenes/nuscenes_source.cpp nuscenes/nuscenes_tables.cpp
          box_sequences.cpp sequences.cpp
  USES formats)

frustum_module(detect
  SOURCES box_files.cpp box_options.cpp coco_classes.cpp detectors.cpp kept_boxes.cpp
          model_detector.cpp original_names.cpp stored_boxes.cpp
  USES geometry sources)

frustum_module(results
  SOURCES coco_results.cpp export_folder.cpp finished_run.cpp journal.cpp output_folder.cpp
          output_reader.cpp run_summary.cpp scene_outcome.cpp summary_json.cpp untracked.cpp
  USES sources)

frustum_module(tracking
  SOURCES association.cpp bridging.cpp cleaning.cpp ego_motion.cpp kitti_tracks.cpp link_count.cpp
          motion_filter.cpp point_grid.cpp scan_evidence.cpp sequence_tracks.cpp shaping.cpp
          smoothing.cpp stored_sequence.cpp stretch.cpp track_journal.cpp track_results.cpp
          tracked_frame.cpp tracker.cpp
  USES geometry results)

frustum_module(exports
  SOURCES cvat.cpp export.cpp export_job.cpp kitti_mot.cpp labelcloud.cpp nuscenes.cpp openpcdet.cpp
          sensor_files.cpp sustech.cpp
  USES results)

frustum_module(runtime
  SOURCES checkpoint_files.cpp child_process.cpp failure.cpp fault_drill.cpp heartbeat.cpp
          launcher.cpp stop_signals.cpp supervisor.cpp
  USES formats)
if(FRUSTUM_WITH_MPI)
  frustum_extension(mpi runtime/mpi_ranks.cpp MPI::MPI_C)
  target_compile_definitions(frustum_mpi_extension PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(FRUSTUM_WITH_HDF5)
  frustum_module(samples
    SOURCES augment.cpp batch.cpp image_data.cpp image_set.cpp object_set.cpp prefetcher.cpp
            prepare.cpp store_reader.cpp store_writer.cpp training_data.cpp training_object.cpp
    USES geometry sources
    PRIVATE HDF5::HDF5 HighFive::HighFive Threads::Threads)
  # Failures are thrown, so HighFive need not print them too.
  target_compile_definitions(frustum_samples PRIVATE HIGHFIVE_LOG_LEVEL=50)
  frustum_extension(hdf5 samples/store_extension.cpp frustum::samples)
endif()

frustum_module(sim
  SOURCES body.cpp camera.cpp cuts.cpp detector_boxes.cpp echo.cpp examples.cpp heavy_vehicles.cpp
          kitti_dataset.cpp labels.cpp lidar.cpp lighting.cpp novelties.cpp odd_shapes.cpp part.cpp
          people.cpp pixel_rays.cpp population.cpp random_rig.cpp rig.cpp roadside.cpp roadworks.cpp
          scenery.cpp street_life.cpp simulated_drive.cpp
          simulated_source.cpp simulator.cpp site.cpp street.cpp street_plan.cpp traffic.cpp
          vehicle_shape.cpp vehicles.cpp world.cpp
          moving_drive.cpp moving_street.cpp
  USES geometry sources)

frustum_module(eval
  SOURCES coco_ap.cpp coco_evaluation.cpp drive_evaluation.cpp drive_format.cpp drive_scores.cpp
          evaluation.cpp evaluation_format.cpp kitti_ap.cpp object_evaluation.cpp object_scores.cpp
          result_doubts.cpp scene_matcher.cpp drive_tracks.cpp kitti_tracking.cpp track_scores.cpp
  USES geometry results)

frustum_module(pipeline
  SOURCES assembly.cpp camera_merge.cpp candidate.cpp directory_runner.cpp frame_stream.cpp
          frustums.cpp mask_runner.cpp object_finder.cpp out_guard.cpp own_vehicle.cpp whole_frustum.cpp
          frame_checks.cpp
  USES detect results)

frustum_module(report
  SOURCES birds_eye_figure.cpp camera_figure.cpp chart.cpp drive_card.cpp drive_review.cpp html.cpp
          lettering.cpp metric_curves.cpp object_card.cpp object_sections.cpp overlay.cpp
          page_style.cpp precision_section.cpp raster.cpp run_report.cpp run_review.cpp
          scan_overlay.cpp scene_card.cpp selection.cpp summary_sections.cpp training_page.cpp
          track_section.cpp
  USES eval)

frustum_module(check
  SOURCES box_fit.cpp camera_findings.cpp check.cpp fit_verdict.cpp ground.cpp readings.cpp
          scan_objects.cpp survey.cpp verdicts.cpp
  USES report)

frustum_module(kernels
  SOURCES gpu_plan.cpp point_chain.cpp point_mlp.cpp simd.cpp strip_kernel.cpp strips.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(frustum_kernels PRIVATE kernels/simd_avx512.cpp kernels/strip_avx2.cpp
                 kernels/strip_avx512.cpp kernels/strip_avx512_bf16.cpp)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  target_sources(frustum_kernels PRIVATE kernels/strip_neon_bf16.cpp)
endif()
# Standard C++ would not join a product and a sum into one instruction.
target_compile_options(frustum_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
# Several of its files compile one header for different instruction sets.
set_target_properties(frustum_kernels PROPERTIES UNITY_BUILD OFF)
include(${PROJECT_SOURCE_DIR}/cmake/gpu_kernels.cmake)
if(TARGET torch_cuda)
  frustum_cuda_source(frustum_kernels kernels/gpu_mlp.cu)
else()
  target_sources(frustum_kernels PRIVATE kernels/gpu_absent.cpp)
endif()

frustum_module(engine
  SOURCES engine.cpp folded_model.cpp model_spec.cpp spec_segmenter.cpp
  USES formats geometry kernels)

frustum_module(onnx
  SOURCES class_names.cpp decoding.cpp detector_form.cpp detr_form.cpp detr_settings.cpp
          external_data.cpp model_inputs.cpp onnx_detector.cpp opencv_resize.cpp
          signature.cpp suppression.cpp ultralytics_form.cpp
  USES formats geometry)
if(FRUSTUM_WITH_ONNX)
  frustum_extension(onnx onnx/session_extension.cpp OnnxRuntime::OnnxRuntime)
endif()

frustum_module(networks
  SOURCES image_models.cpp networks.cpp
  USES detect engine onnx)

if(FRUSTUM_WITH_RERUN)
  frustum_module(viewer
    SOURCES cloud_entities.cpp image_entities.cpp instance_source.cpp mosaic.cpp outlines.cpp
            playback.cpp recorder.cpp relay.cpp scene_list.cpp trails.cpp view_file.cpp
    USES networks pipeline
    PRIVATE rerun_sdk Threads::Threads tomlplusplus::tomlplusplus)
endif()

if(FRUSTUM_BUILD_PYTHON)
  include(${PROJECT_SOURCE_DIR}/cmake/python_module.cmake)
else()
  include(${PROJECT_SOURCE_DIR}/cmake/library.cmake)
endif()

if(NOT FRUSTUM_WITH_TORCH)
  return()
endif()

frustum_module(models TORCH
  SOURCES conv.cpp device.cpp resnet.cpp weights.cpp detr/detr_files.cpp detr/detr_model.cpp
          detr/detr_net.cpp detr/transformer.cpp
          pointnet/batch_segmenter.cpp pointnet/box_tensors.cpp
          pointnet/frustum_loss.cpp pointnet/frustum_net.cpp pointnet/fused_mlp.cpp
          pointnet/layers.cpp pointnet/net_segmenter.cpp pointnet/packed_mlp.cpp
          pointnet/plain_segmenter.cpp pointnet/point_loss.cpp pointnet/point_networks.cpp
          pointnet/ragged.cpp pointnet/reclass.cpp pointnet/refiner.cpp
          rcnn/backbone.cpp rcnn/box_ops.cpp rcnn/image_batch.cpp rcnn/image_model.cpp
          rcnn/mask_rcnn.cpp rcnn/mask_spec.cpp rcnn/proposer.cpp rcnn/pyramid.cpp
          rcnn/region_heads.cpp rcnn/region_loss.cpp rcnn/state_dict.cpp
  USES engine)
# at::parallel_for is inline, and runs on one thread in a file that is compiled without OpenMP.
set_source_files_properties(models/pointnet/fused_mlp.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
target_link_options(frustum_models INTERFACE -fopenmp)
frustum_extension(torch models/torch_extension.cpp frustum::models)

frustum_embed_presets(presets training/presets.inc)
frustum_embed_presets(mask_presets training/mask_presets.inc)
frustum_module(training TORCH
  SOURCES adamw.cpp checkpoint.cpp device_graph.cpp drilled_loss.cpp muon.cpp preset_family.cpp
          probe.cpp rank_sum.cpp run_folder.cpp run_keeper.cpp step_graph.cpp train_options.cpp
          train_progress.cpp train_step.cpp trainer.cpp training_run.cpp weight_average.cpp
          pointnet/batch_feeder.cpp pointnet/frustum_config.cpp pointnet/frustum_task.cpp
          pointnet/frustum_training.cpp pointnet/frustum_validation.cpp rcnn/mask_config.cpp
          rcnn/mask_task.cpp rcnn/mask_training.cpp
  USES eval models report runtime samples)

frustum_module(bench TORCH
  SOURCES bench.cpp bench_format.cpp network_jobs.cpp scene_jobs.cpp
  USES pipeline sim training)

frustum_module(doctor TORCH
  SOURCES installation.cpp self_tests.cpp
  USES sim training
  PRIVATE HDF5::HDF5)

if(TARGET torch_cuda)
  frustum_cuda_source(frustum_models models/pointnet/batch_stages.cu)
  foreach(module networks models training doctor)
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
