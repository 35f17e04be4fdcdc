"""Calls the operation from compiled JAX code."""

import jax
import numpy
import scale

jax.ffi.register_ffi_target("scale", scale.handler(), platform="cpu")


@jax.jit
def triple(x: jax.Array) -> jax.Array:
    call = jax.ffi.ffi_call("scale", jax.ShapeDtypeStruct(x.shape, x.dtype))
    return call(x, factor=numpy.float32(3))


print(triple(jax.numpy.arange(4.0)))
