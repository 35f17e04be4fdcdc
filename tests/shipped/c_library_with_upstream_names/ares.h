int ares(void);
int ares_by_alias(void);
