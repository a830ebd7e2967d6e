/* A password check that leaks through its timing, for `audit` to find. */
#include <string.h>

char password[4] = {1, 2, 3, 4};
char guess[4] = {1, 2, 3, 4};

__attribute__((noinline)) int matches(void)
{
    return memcmp(password, guess, 4) == 0;
}

int main(void)
{
    return !matches();
}
