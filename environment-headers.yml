# The Python that fetches small_gicp's headers, which conda-forge lacks. They are put beside it.
name: frustum-headers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
