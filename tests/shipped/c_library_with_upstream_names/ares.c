int ares(void) { return 1; }
