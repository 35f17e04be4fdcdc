// The two functions of zlib's that tally calls, so that this example downloads nothing.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

unsigned long crc32(unsigned long crc, const unsigned char* bytes, unsigned count);
const char* zlibVersion(void);

#ifdef __cplusplus
}
#endif
