#include <Python.h>

static int total;

int Register(int number) { return total += number; }

static PyModuleDef module = {PyModuleDef_HEAD_INIT, "registry"};

PyMODINIT_FUNC PyInit_registry() {
  PyObject* made = PyModule_Create(&module);
  PyModule_AddIntConstant(made, "total", total);
  PyModule_AddIntConstant(made, "limited_api", Py_LIMITED_API);
  return made;
}
