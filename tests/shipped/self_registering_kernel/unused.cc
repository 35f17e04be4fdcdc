int Register(int number);

static int registered = Register(300);
