# What scripts/wheel builds the Python package with. A newer compiler would give a wheel that needs
# a newer C++ library than Debian 12 and Ubuntu 22.04 have.
name: frustum-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=12
  - cmake=4
  - ninja=1
  - ccache=4
  - python=3.12
  - pip
