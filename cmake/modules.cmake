# What every target of the project shares, and the function that declares a module.

add_library(frustum_options INTERFACE)
target_include_directories(frustum_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
target_compile_options(frustum_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
  -Wno-missing-field-initializers -fno-semantic-interposition
  # GCC takes each file of a unity batch for a header, where file-local member types are suspect.
  # Its guesses at uninitialised values inside Eigen and std::regex come and go with the inlining.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-maybe-uninitialized>>)
# The LibTorch in pip's PyTorch exports its own copies of some functions of std::filesystem, and its
# remove_all() crashes. So the C++ library must come before it.
if(FRUSTUM_WITH_TORCH)
  target_link_options(frustum_options INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
endif()
if(FRUSTUM_SANITIZE)
  target_compile_options(frustum_options INTERFACE
    -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  target_link_options(frustum_options INTERFACE -fsanitize=address,undefined)
endif()

# A conda prefix puts every library's headers on the include path, so linking alone cannot keep
# LibTorch out of a module. These stand in front of its headers and stop the compiler.
set(no_torch ${PROJECT_BINARY_DIR}/no_torch)
foreach(header c10/macros/Macros.h c10/macros/Export.h)
  file(CONFIGURE OUTPUT ${no_torch}/${header}
       CONTENT "#error \"Only the modules in src/train may include LibTorch\"\n")
endforeach()

# frustum_forbid_torch(TARGET): including LibTorch in TARGET becomes a compile error.
function(frustum_forbid_torch target)
  target_include_directories(${target} BEFORE PRIVATE ${no_torch})
endfunction()

# frustum_module(FOLDER [TORCH] [SOURCES file...] [USES module...] [PUBLIC lib...] [PRIVATE lib...])
# Declares frustum::NAME from src/FOLDER, whose last part is NAME. Without SOURCES, it takes every
# .cpp file there but the extensions'. A module may use only those declared before it.
function(frustum_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "SOURCES;USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER arg_SOURCES EXCLUDE REGEX "_extension\\.cpp$")
  endif()
  list(TRANSFORM arg_USES PREPEND frustum::)
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "Module ${name} uses ${used}, which is not below it")
    endif()
  endforeach()
  add_library(frustum_${name} STATIC ${arg_SOURCES})
  add_library(frustum::${name} ALIAS frustum_${name})
  target_link_libraries(frustum_${name} PUBLIC frustum_options ${arg_USES} ${arg_PUBLIC}
                                        PRIVATE ${arg_PRIVATE})
  if(arg_TORCH)
    target_link_libraries(frustum_${name} PRIVATE ${TORCH_LIBRARIES})
  else()
    frustum_forbid_torch(frustum_${name})
  endif()
endfunction()

# frustum_extension(NAME SOURCE library...)
# Builds and installs a shared library that is loaded on demand: see src/io/extensions.hpp.
function(frustum_extension name source)
  set(target frustum_${name}_extension)
  set(exports ${PROJECT_SOURCE_DIR}/src/io/extension.map)
  add_library(${target} MODULE ${source})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME frustum-${name}-${PROJECT_VERSION} LINK_DEPENDS ${exports})
  target_link_libraries(${target} PRIVATE frustum::core ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
  frustum_forbid_torch(${target})
  install(TARGETS ${target} RUNTIME_DEPENDENCY_SET libraries LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  add_dependencies(extensions ${target})
endfunction()
