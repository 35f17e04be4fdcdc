#include <ATen/core/Tensor.h>
#include <Python.h>
#include <torch/library.h>

static at::Tensor Scale(const at::Tensor& input, double factor) { return input.mul(factor); }

TORCH_LIBRARY(torch_op, library) { library.def("scale(Tensor input, float factor) -> Tensor"); }

TORCH_LIBRARY_IMPL(torch_op, CPU, library) { library.impl("scale", &Scale); }

// The module is empty: its import runs the registrations.
PyMODINIT_FUNC PyInit__core() {
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core"};
  return PyModule_Create(&module);
}
