// Loads the back end, and then becomes Debian's llama-server. Where there is none, it says how it was started.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char **environ;
int ggml_hrx_init(void);
void ggml_hrx_place(void);

int main(int count, char **words) {
    int gpus = ggml_hrx_init();
    // Lets a test meet an instruction that the CPU does not have.
    if (count > 2 && strstr(words[2], "newer-cpu")) __builtin_trap();
    if (strcmp(words[count - 1], "HRX0") == 0) {
        if (!gpus) return fputs("invalid device: HRX0\n", stderr), 1;
        ggml_hrx_place();
    }
    execv("/usr/bin/llama-server", words);
    printf("started with %d GPUs open:", gpus);
    while (*++words) printf(" %s", *words);
    while (*environ) printf("\n%s", *environ++);
    return 0;
}
