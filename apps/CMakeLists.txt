# frustum_program(NAME SOURCES file... USES library...)
function(frustum_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE frustum_program ${arg_USES})
  frustum_forbid_torch(${name})
  install(TARGETS ${name} RUNTIME_DEPENDENCY_SET libraries)
  add_dependencies(${name} extensions)
  add_dependencies(products ${name})
endfunction()

add_library(frustum_program STATIC console.cpp model_flags.cpp program.cpp)
target_link_libraries(frustum_program PUBLIC frustum::runtime CLI11::CLI11)
frustum_forbid_torch(frustum_program)

frustum_program(frustum
  SOURCES bench_command.cpp check_command.cpp doctor_command.cpp eval_command.cpp frustum.cpp
          infer_command.cpp masks_command.cpp prepare_command.cpp simulate_command.cpp
          correct_command.cpp data_flags.cpp export_command.cpp track_command.cpp
  USES frustum::exports frustum::run frustum::sim)
target_link_options(frustum PRIVATE LINKER:--as-needed)  # It calls nothing of CUDA's, for one.

if(FRUSTUM_WITH_TORCH)
  frustum_extension(tools tools_extension.cpp frustum::bench frustum::doctor)

  add_library(frustum_train_command STATIC train_command.cpp)
  target_link_libraries(frustum_train_command PUBLIC frustum_program frustum::training)
  frustum_forbid_torch(frustum_train_command)
  foreach(program train_frustum train_mask_rcnn)
    frustum_program(${program} SOURCES ${program}.cpp USES frustum_train_command)
  endforeach()
endif()

if(FRUSTUM_WITH_RERUN)
  frustum_program(rerun-loader-frustum
    SOURCES rerun_loader.cpp rerun_loader_command.cpp rerun_loader_settings.cpp
    USES frustum::viewer)
endif()
