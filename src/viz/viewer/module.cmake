# The only module that links Rerun, and with it Arrow.
set(viewer_sources cloud_entities.cpp image_entities.cpp instance_source.cpp jpeg_encoder.cpp
                   outlines.cpp playback.cpp recorder.cpp relay.cpp scene_list.cpp view_file.cpp)
list(TRANSFORM viewer_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(frustum_viewer STATIC ${viewer_sources})
add_library(frustum::viewer ALIAS frustum_viewer)
target_link_libraries(frustum_viewer PUBLIC frustum::pipeline
                                     PRIVATE JPEG::JPEG rerun_sdk Threads::Threads
                                             tomlplusplus::tomlplusplus)
frustum_forbid_torch(frustum_viewer)
set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/recorder.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  FRUSTUM_DATA_FROM_PROGRAMS="${data_from_programs}")
