int no_headers(void) { return 20; }
