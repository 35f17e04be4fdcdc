#include <zlib.h>
#include <private.h>
int Hidden() { return secret() + adler32(0, 0, 0) * 10; }
