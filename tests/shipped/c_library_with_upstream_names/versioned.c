int versioned(void) { return 300; }
