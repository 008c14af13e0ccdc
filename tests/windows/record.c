/* record FILE COMMAND: runs a command line with its keys from the console, and what it draws going to a file.
 *
 * Wine's console does not understand escape codes. Rust takes a pipe for a terminal if it is named as Git Bash's are. */
#include <stdio.h>
#include <windows.h>

int main(int count, char **words) {
    if (count != 3) return 2;
    const char *name = "\\\\.\\pipe\\msys-0-pty0-to-master";
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE reading = CreateNamedPipeA(name, PIPE_ACCESS_DUPLEX, 0, 1, 0, 1 << 16, 0, NULL);
    HANDLE writing = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, NULL);

    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    start.hStdOutput = start.hStdError = writing;
    PROCESS_INFORMATION child;
    FILE *file = fopen(words[1], "wb");
    if (!file || !CreateProcessA(NULL, words[2], NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 1;
    CloseHandle(writing);

    char bytes[4096];
    DWORD length, code;
    while (ReadFile(reading, bytes, sizeof bytes, &length, NULL)) {
        fwrite(bytes, 1, length, file);
        fflush(file);
    }
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return code;
}
