#include <Python.h>
#include <outer.h>
#include <iostream>
#include <sstream>
double Half();
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core"};
PyMODINIT_FUNC PyInit__core() {
  std::ostringstream text;
  text << outer() * Half() << " " << OuterFile();
#ifdef __AVX2__
  text << " avx2";
#endif
#ifndef NDEBUG
  text << " debug";
#endif
  PyObject* made = PyModule_Create(&module);
  PyModule_AddStringConstant(made, "text", text.str().c_str());
  return made;
}
