/* Bazelisk, like every recent Go program, needs this from bcryptprimitives.dll. Wine 8 lacks it. */
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);

__declspec(dllexport) BOOL ProcessPrng(PBYTE buffer, SIZE_T size) {
  return SystemFunction036(buffer, size);
}
