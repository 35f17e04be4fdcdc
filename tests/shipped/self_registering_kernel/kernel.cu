int Register(int number);

__global__ void Kernel() {}

static int registered = Register(1);
