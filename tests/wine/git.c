/*
 * A git.exe for Wine that runs the host's git, since Debian has no git for Windows.
 * Wine cannot give a pipe to a Unix program, so the three standard streams go through files.
 */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static char *utf8(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *converted = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, converted, size, NULL, NULL);
    return converted;
}

static char *unix_path(const wchar_t *path) {
    char *(*convert)(const wchar_t *) = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    return convert(path);
}

/* An argument or a value, in which a path with a drive letter becomes the host's path. */
static char *for_host(const wchar_t *text) {
    char *path = text[0] && text[1] == L':' && text[2] == L'\\' ? unix_path(text) : NULL;
    return path ? path : utf8(text);
}

static void copy(FILE *from, FILE *to) {
    char buffer[8192];
    _setmode(_fileno(from), _O_BINARY);
    _setmode(_fileno(to), _O_BINARY);
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, size, to);
    fclose(from);
    fclose(to);
}

int wmain(int count, wchar_t **arguments, wchar_t **variables) {
    int variable_count = 0;
    while (variables[variable_count]) variable_count++;
    char **command = calloc(16 + count + variable_count, sizeof *command), **next = command;
    wchar_t folder[MAX_PATH], streams[3][MAX_PATH];

    *next++ = "/bin/sh";
    *next++ = "-c";
    *next++ = "cd \"$0\" && exec <\"$1\" >\"$2\" 2>\"$3\" && shift 3 && exec env -i PATH=\"$PATH\" \"$@\"";
    GetCurrentDirectoryW(MAX_PATH, folder);
    *next++ = unix_path(folder);
    for (int stream = 0; stream < 3; stream++) {
        swprintf(streams[stream], MAX_PATH, L"C:\\windows\\temp\\git-%lu-%d", GetCurrentProcessId(), stream);
        fclose(_wfopen(streams[stream], L"w"));
        *next++ = unix_path(streams[stream]);
    }
    for (; *variables; variables++) {
        if (wcsncmp(*variables, L"GIT_", 4) && wcsncmp(*variables, L"HOME=", 5)) continue;
        wchar_t *value = wcschr(*variables, L'=');
        *value++ = 0;
        __mingw_asprintf(next++, "%s=%s", utf8(*variables), for_host(value));
    }
    *next++ = "git";
    for (int index = 1; index < count; index++) *next++ = for_host(arguments[index]);

    int (*spawn)(char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    copy(stdin, _wfopen(streams[0], L"w"));
    int status = spawn(command, TRUE);
    copy(_wfopen(streams[1], L"r"), stdout);
    copy(_wfopen(streams[2], L"r"), stderr);
    for (int stream = 0; stream < 3; stream++) DeleteFileW(streams[stream]);
    return status;
}
