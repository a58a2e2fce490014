# What `make` installs into .env where it cannot use apt.
name: warpstep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=13  # The newest that every nvcc from 12.4 on accepts.
  - cmake
  - ninja
  - cli11
  - fmt
  - libhwy
  - muparser
  - nlohmann_json
  - tomlplusplus
  - zlib
  # Tests
  - gtest
  - gmock
  - rapidcheck
  - openmpi
  - pkg-config
  - python
  - numpy
  - matplotlib-base
  - tqdm
  - h5py
  - pytest
  - pytest-xdist
  - hypothesis
  - pandas
  - gsd>=3
  - ase
  - freud
  - pip
  - pip:
      - nanobind>=3.1,<4
      - rebound
