__global__ void Fill(float* out) { out[threadIdx.x] = 1; }

int Launch() {
  Fill<<<1, 1>>>(nullptr);
  return CUDART_VERSION;
}
