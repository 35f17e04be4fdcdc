__global__ void Kernel() {}
int Runtime() { int v = 0; cudaRuntimeGetVersion(&v); return v; }
