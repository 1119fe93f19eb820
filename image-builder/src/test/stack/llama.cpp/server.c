// Loads the back end, and then becomes Debian's llama-server.
#include <string.h>
#include <unistd.h>

int ggml_hrx_init(void);

int main(int count, char **words) {
    ggml_hrx_init();
    // Lets a test meet an instruction that the CPU does not have.
    if (count > 2 && strstr(words[2], "newer-cpu")) __builtin_trap();
    execv("/usr/bin/llama-server", words);
    return 1;
}
