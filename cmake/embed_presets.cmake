# frustum_embed_presets(FOLDER OUTPUT)
# Writes the TOML files of data/FOLDER as {name, text} initialisers into generated/OUTPUT.
function(frustum_embed_presets folder output)
  file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})

  set(presets "")
  foreach(preset_file IN LISTS preset_files)
    cmake_path(GET preset_file STEM preset_name)
    file(READ ${preset_file} preset_text)
    string(APPEND presets "{\"${preset_name}\", R\"toml(${preset_text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${output} CONTENT "@presets@" @ONLY)
endfunction()
