# Everything that builds and runs frustum on a CPU. Keep in step with environment-cuda.yml.
name: frustum
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.*=cpu_mkl*
  - gxx_linux-64=14
  - cmake=4
  - ninja=1
  - ccache=4
  - eigen=5
  - hdf5=1.14
  - highfive=3
  - tbb-devel=2023
  - cli11=2
  - fmt=12
  - nlohmann_json=3
  - tomlplusplus=3
  - fast_float=8
  - libjpeg-turbo=3
  - libpng=1.6
  - zlib=1
  - isa-l=2
  - simdutf=8
  - openmpi=5
  - pcl=1.15
  - yaml-cpp=0.8
  - pugixml=1
  - libzip=1
  - librerun-sdk=0.30
  - onnxruntime-cpp=1.*=*_cpu
  - libprotobuf
  - libcurl=8
  - openssl=3
  - gtest=1.17
  - gmock=1.17
  - rapidcheck=2023
