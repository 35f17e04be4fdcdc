"""A third GPU language, as small as one can be. Its compiler is a gcc that defines TOY_ARCH."""
