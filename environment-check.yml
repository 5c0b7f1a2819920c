# The linters, and the Python libraries that the tests use as independent references.
name: frustum-check
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang=22  # For the built-in headers that clang-tidy needs.
  - shellcheck=0.11
  - ruff=0.16
  - mypy=1.20
  - python=3.12
  - pytest=9
  - pytest-xdist=3
  - pytorch=2.10.*=cpu_mkl*
  - torchvision=0.25
  - pycocotools=2
  - numpy=2
  - h5py=3
  - safetensors=0.8
  - pillow=12
  - shapely=2
  - tensorboard=2
  - open3d=0.19
  - py-opencv=4.*=headless*
  - transformers=5
  - timm=1
  - onnx=1
  - onnxruntime=1.*=*_cpu
  - ultralytics=8.4  # AGPL: it only makes inputs and references for tests.
  - scipy=1
  - tomli-w=1
  - tqdm=4
  - types-tqdm=4
  - pip
  - pip:
      - mcap==1.*
      - mcap-ros2-support==0.5.*
      - nanobind==3.1.*
      - rosbags==0.11.*
