double Half() { return 0.5; }
