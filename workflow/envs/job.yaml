# Jobs run the Python that runs Snakemake, so that they have the code and libraries that planned the sweep.
# From Conda they need only a shell's tools.
channels:
  - conda-forge
dependencies:
  - coreutils
