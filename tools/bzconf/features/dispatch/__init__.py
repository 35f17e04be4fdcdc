"""cpu_dispatch_library: one source, built for several CPU levels. It is Starlark and C++ alone."""
