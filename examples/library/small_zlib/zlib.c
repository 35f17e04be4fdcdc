#include "zlib.h"

unsigned long crc32(unsigned long crc, const unsigned char* bytes, unsigned count) {
  crc ^= 0xffffffff;
  for (unsigned i = 0; i < count; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return crc ^ 0xffffffff;
}

const char* zlibVersion(void) { return "small"; }
