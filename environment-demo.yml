# The least that builds the program frustum: no training, GPU, download or viewer. scripts/demo gets
# its first result with this. Keep in step with environment.yml.
name: frustum-demo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14
  - cmake=4
  - ninja=1
  - ccache=4
  - eigen=5
  - tbb-devel=2023
  - cli11=2
  - fmt=12
  - nlohmann_json=3
  - tomlplusplus=3
  - fast_float=8
  - libjpeg-turbo=3
  - libpng=1.6
  - libexif=0.6
  - zlib=1
  - isa-l=2
  - simdutf=8
  - yaml-cpp=0.8
  - pugixml=1
