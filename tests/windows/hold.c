/* hold FILE ACCESS SHARING: keeps a file open, as another program would, until standard input ends. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(int count, char **words) {
    if (count != 4) return 2;
    DWORD access = strtoul(words[2], NULL, 0), sharing = strtoul(words[3], NULL, 0);
    if (CreateFileA(words[1], access, sharing, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE) return 1;
    puts("held");
    fflush(stdout);
    while (getchar() != EOF) {}
    return 0;
}
