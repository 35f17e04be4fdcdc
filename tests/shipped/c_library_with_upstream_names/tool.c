int versioned(void);

int main(void) { return versioned() / 100; }
