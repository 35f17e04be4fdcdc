int Part() {
#ifdef NDEBUG
return 20;
#else
return 0;
#endif
}
