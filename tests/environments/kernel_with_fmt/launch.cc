int Launch();

int main() { return Launch() != 12090; }
