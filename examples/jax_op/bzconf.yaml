# A custom operation for JAX. In an environment that has JAX, run:
#   bzconf build //:scale && PYTHONPATH=bazel-bin python use.py
# Or install it: pip install . && python use.py
version: 1
uses: []
dependencies:
  jax: {version: ">=0.5"}
