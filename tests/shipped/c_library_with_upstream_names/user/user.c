#include <ares.h>
#include <stdio.h>

int no_headers(void), versioned(void);

int main(void) {
  printf("%s %s %s %d ", BRACKET, EXPRESSION, HASH, TWICE(PLAIN));
  printf("%d", ares() + ares_by_alias() + no_headers() + versioned());
}
