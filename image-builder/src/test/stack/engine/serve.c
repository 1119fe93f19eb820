// `1bit serve`: the engine's flags and exit codes, around a child llama-server.
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ALIAS, HOST, PORT, DEVICE, SERVER, LIBHSA, FLAGS };

int main(int count, char **words) {
    static const struct option flags[] = {
        {"alias", 1, 0, ALIAS},   {"host", 1, 0, HOST},           {"port", 1, 0, PORT},
        {"device", 1, 0, DEVICE}, {"llama-server", 1, 0, SERVER}, {"hrx-libhsa", 1, 0, LIBHSA}, {0}};
    const char *value[FLAGS] = {"model", "127.0.0.1", "8000", "auto", "llama-server", ""};
    const char *model = NULL;
    if (count < 2 || strcmp(words[1], "serve") != 0) return 1;
    for (int flag; (flag = getopt_long(count - 1, words + 1, "m:", flags, NULL)) != -1;) {
        if (flag == '?') return 1;
        if (flag == 'm') model = optarg; else value[flag] = optarg;
    }
    if (!model) return 2;
    struct stat file;
    if (stat(model, &file) != 0) return 1;
    if (file.st_size / 4096 > sysconf(_SC_PHYS_PAGES)) return 3;
    if (strcmp(value[DEVICE], "cpu") != 0 && access("/dev/kfd", R_OK) != 0) return 1;

    if (fork() == 0) {
        execlp(value[SERVER], value[SERVER], "-m", model, "--alias", value[ALIAS], "--host", value[HOST],
               "--port", value[PORT], NULL);
        perror(value[SERVER]);
        return 1;
    }
    wait(NULL);
    return 1;
}
