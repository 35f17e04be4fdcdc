# A custom operation for JAX. In an environment that has JAX, run:
#   bzconf build //:scale && PYTHONPATH=bazel-bin python use.py
version: 1
dependencies:
  jax: {version: ">=0.5"}
