#pragma once

__device__ float Gelu(float x);
