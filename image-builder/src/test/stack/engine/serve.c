// `1bit serve`: the engine's flags, checks and exit statuses, around a child llama-server. Unlike the real one, it
// lets the child listen on its own port, and counts no cache for the context.
#define _GNU_SOURCE
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIB (1LL << 20)

static const char *const KNOWN[] = {
#include "known.inc"
};
static const char *const WITH_VALUE[] = {
    "-m",           "--alias",    "--host",       "--port",   "--device", "--ctx-size", "--parallel", "--llama-server",
    "--hrx-libhsa", "--watchdog", "--flash-attn", "--mmproj", "--mtp",    "--embed",    "--rerank"};
static const char *const SWITCHES[] = {"--mem-check",        "--no-mem-check",     "--strict-device",
                                       "--no-strict-device", "--placement-report", "--no-mtp",
                                       "--embedding",        "--embeddings",       "--reranking"};

static char **given;

static int among(const char *word, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, list[i]) == 0) return 1;
    return 0;
}

// The last value of a flag, or a switch's own name.
static char *option(const char *flag, char *otherwise) {
    for (char **word = given; *word; word++) {
        char *name = *word;
        if (among(name, WITH_VALUE, COUNT(WITH_VALUE))) word++;
        if (strcmp(name, flag) == 0) otherwise = *word;
    }
    return otherwise;
}

static const char *variable(const char *name, const char *otherwise) { return getenv(name) ?: otherwise; }

// The number after a label in the first file that matches, or 0.
static long long number_in(const char *pattern, const char *label) {
    glob_t found;
    char text[4096] = "";
    if (glob(pattern, 0, NULL, &found) != 0) return 0;
    fread(text, 1, sizeof text - 1, fopen(found.gl_pathv[0], "r"));
    return atoll(strstr(text, label) + strlen(label));
}

// A file whose architecture cannot be read is left to llama-server.
static int is_known(const char *model) {
    static const char key[] = "general.architecture";
    char start[4096] = "", name[256] = "";
    fread(start, 1, sizeof start - 300, fopen(model, "r"));
    const unsigned char *found = memmem(start, sizeof start, key, strlen(key));
    if (!found) return 1;
    found += strlen(key) + 4;
    memcpy(name, found + 8, *found);
    return among(name, KNOWN, COUNT(KNOWN));
}

static int fits(long long weights, int on_gpu) {
    long long need = weights + 512 * MIB;
    long long room = number_in("/proc/meminfo", "MemAvailable:") * 1024;
    long long total = number_in("/sys/class/drm/card?/device/mem_info_gtt_total", "");
    long long used = number_in("/sys/class/drm/card?/device/mem_info_gtt_used", "");
    if (on_gpu && total) {
        if (used + need > total - atoll(variable("GGML_HRX_GTT_RESERVE_MB", "16384")) * MIB) return 0;
        if (total - used < room) room = total - used;
    }
    return need + 1024 * MIB <= room;
}

static int refuse(int status, const char *why, const char *what) {
    fprintf(stderr, "1bit serve: %s %s\n", why, what);
    return status;
}

int main(int count, char **words) {
    if (count < 2 || strcmp(words[1], "serve") != 0) return 1;
    given = words + 2;
    for (char **word = given; *word; word++) {
        if (among(*word, WITH_VALUE, COUNT(WITH_VALUE))) {
            if (!*++word) return refuse(1, word[-1], "needs a value");
        } else if (!among(*word, SWITCHES, COUNT(SWITCHES))) {
            return refuse(1, "unknown option", *word);
        }
    }
    char *model = option("-m", NULL);
    int on_gpu = strcmp(option("--device", "auto"), "cpu") != 0;
    struct stat file;
    if (!model) return 2;
    if (stat(model, &file) != 0) return refuse(1, "cannot read", model);
    if (!is_known(model)) return refuse(1, "the engine's llama.cpp lacks the architecture of", model);
    if (option("--mem-check", NULL) || !option("--no-mem-check", NULL)) {
        if (!fits(file.st_size, on_gpu)) return refuse(3, model, "does not fit");
        if (option("--mem-check", NULL)) return 0;
    }

    char *child[40] = {option("--llama-server", "llama-server"),
                       "-m", model,
                       "--alias", option("--alias", "model"),
                       "--host", option("--host", "127.0.0.1"),
                       "--port", option("--port", "8000"),
                       "-c", option("--ctx-size", "0"),
                       "-np", option("--parallel", "1"),
                       on_gpu ? "--device" : "-ngl", on_gpu ? "HRX0" : "0"};
    // As the engine does, it sets the batch for a picture or a whole input, whatever the environment says.
    char **more = child + 15, *batch = NULL;
    if (option("--mmproj", NULL)) *more++ = "--mmproj", *more++ = option("--mmproj", NULL), batch = "4096";
    if (option("--mtp", NULL)) *more++ = "--spec-type", *more++ = "draft-mtp", *more++ = "-md", *more++ = option("--mtp", NULL);
    char *role = option("--reranking", option("--embeddings", option("--embedding", NULL)));
    if (role) *more++ = role, batch = option("--ctx-size", "8192");
    if (batch) *more++ = "-b", *more++ = batch, *more++ = "-ub", *more++ = batch;
    if (on_gpu) {
        setenv("IREE_HAL_AMDGPU_LIBHSA_PATH", option("--hrx-libhsa", ""), 0);
        int lenient = option("--no-strict-device", NULL) || strcmp(variable("ONEBIT_STRICT_DEVICE", ""), "0") == 0;
        if (!lenient || option("--strict-device", NULL)) setenv("GGML_HRX_STRICT", "1", 0);
    }
    if (fork() == 0) {
        execvp(child[0], child);
        perror(child[0]);
        return 1;
    }
    wait(NULL);
    return 1;
}
