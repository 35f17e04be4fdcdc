// As much of Microsoft's C and C++ runtime as a small program needs. The rest is in msvcrt.dll.
int main(int count, char** arguments);

extern "C" {
void* malloc(size_t size);
void free(void* pointer);
void exit(int code);

int _fltused;
size_t __security_cookie;
void __security_check_cookie(size_t) {}
void mainCRTStartup() { exit(main(1, nullptr)); }
}

void* operator new(size_t size) { return malloc(size); }
void operator delete(void* pointer) noexcept { free(pointer); }
void operator delete(void* pointer, size_t) noexcept { free(pointer); }

void* type_info_table __asm__("??_7type_info@@6B@");
