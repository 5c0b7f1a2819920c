add_library(frustum_program STATIC console.cpp program.cpp)
target_link_libraries(frustum_program PUBLIC frustum::runtime CLI11::CLI11)

add_executable(frustum
  bench_command.cpp doctor_command.cpp eval_command.cpp frustum.cpp infer_command.cpp
  prepare_command.cpp simulate_command.cpp)
target_link_libraries(frustum PRIVATE frustum_program frustum::bench frustum::doctor
  frustum::dataset frustum::eval frustum::models frustum::pipeline frustum::sim frustum::viz)

add_executable(train_frustum run_flags.cpp train_frustum.cpp)
target_link_libraries(train_frustum PRIVATE frustum_program frustum::training)

foreach(target frustum_program frustum train_frustum)
  frustum_forbid_torch(${target})
endforeach()
install(TARGETS frustum train_frustum)
