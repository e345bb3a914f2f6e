# The toolchain that scripts/atenfuzz and scripts/test build with. PyTorch is not part of it:
# atenfuzz loads whichever release it is asked to test.
channels:
  - conda-forge
dependencies:
  # Compilers. nvcc needs this g++ as its host compiler.
  - clangxx=21
  - compiler-rt=21
  - lld=21
  - gxx=14
  - cuda-nvcc=13.0
  - cuda-cudart-static=13.0
  - cmake
  - ninja
  # Libraries.
  - cli11
  - libcapstone
  - elfutils
  - fmt
  - nlohmann_json
  - xxhash
  # The archives that libdw needs, so that the program can be moved.
  - xz-static
  - zlib
  - zstd-static
  # The wheel.
  - auditwheel
  - patchelf
  - scikit-build-core
  # Tests and linters.
  - actionlint>=1.7.8
  - catch2=3
  - clang-tools=21
  - cmarkgfm
  - python=3.12
  - jsonschema
  - mpfr
  - numpy
  - pytest
  - pytest-xdist
  - pyyaml
  - mypy
  - ruff
  - shellcheck
  - xmlschema
