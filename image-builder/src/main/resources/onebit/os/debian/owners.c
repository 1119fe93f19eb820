/*
 * Preloaded in front of fakeroot, which lets a program change its user but gives all that it then creates to root.
 * This gives each new file the owner and group that the kernel would.
 *
 * It is compiled with no headers, so the declarations and numbers are those of Linux on x86-64.
 */
#define AT_FDCWD -100
#define AT_SYMLINK_NOFOLLOW 0x100
#define O_CREAT 0100
#define S_IFMT 0170000
#define S_IFDIR 0040000
#define S_ISGID 02000
#define SYS_newfstatat 262
#define PATH_MAX 4096
#define RTLD_NEXT ((void *)-1)
#define RTLD_LAZY 1
#define RTLD_NOLOAD 4

struct stat {
    unsigned long device, inode, links;
    unsigned mode, uid, gid;
    char rest[108];
};

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
int *__errno_location(void);
long syscall(long, ...);
int snprintf(char *, unsigned long, const char *, ...);
char *dirname(char *);
/* These five are fakeroot's. */
unsigned geteuid(void), getegid(void);
int fstatat(int, const char *, struct stat *, int);
int fchownat(int, const char *, unsigned, unsigned, int);
int fchmodat(int, const char *, unsigned, int);

/* Asks the kernel, which is far quicker than fakeroot's daemon. It is 0 if nothing is there. */
static unsigned real_mode(int folder, const char *path)
{
    struct stat found;
    return syscall(SYS_newfstatat, folder, path, &found, 0) == 0 ? found.mode : 0;
}

static void give_owner(int folder, const char *path)
{
    char copy[PATH_MAX];
    struct stat found;
    unsigned uid = geteuid(), gid = getegid();

    snprintf(copy, sizeof copy, "%s", path);
    const char *parent = dirname(copy);
    /* A setgid folder passes on its group, and to a new folder the bit as well. */
    if (real_mode(folder, parent) & S_ISGID && fstatat(folder, parent, &found, 0) == 0) {
        gid = found.gid;
        if (fstatat(folder, path, &found, AT_SYMLINK_NOFOLLOW) == 0 && (found.mode & S_IFMT) == S_IFDIR)
            fchmodat(folder, path, (found.mode & 07777) | S_ISGID, 0);
    }
    if (uid || gid)
        fchownat(folder, path, uid, gid, AT_SYMLINK_NOFOLLOW);
}

/* Every function here takes at most four integers or pointers, so one shape of call serves them all. */
#define WRAP(name, type, folder, path, is_new, succeeded)              \
    type name(long a, long b, long c, long d)                          \
    {                                                                  \
        static type (*next)(long, long, long, long);                   \
        int error = *__errno_location();                               \
        if (!next)                                                     \
            next = dlsym(RTLD_NEXT, #name);                            \
        int creates = is_new;                                          \
        *__errno_location() = error;                                   \
        type result = next(a, b, c, d);                                \
        if (creates && result succeeded) {                             \
            give_owner(folder, (char *)path);                          \
            *__errno_location() = error;                               \
        }                                                              \
        return result;                                                 \
    }
#define WRAP_BOTH_WIDTHS(name, ...) WRAP(name, __VA_ARGS__) WRAP(name##64, __VA_ARGS__)
#define ABSENT(folder, path) !real_mode(folder, (char *)path)

WRAP_BOTH_WIDTHS(open, int, AT_FDCWD, a, b & O_CREAT && ABSENT(AT_FDCWD, a), >= 0)
WRAP_BOTH_WIDTHS(openat, int, a, b, c & O_CREAT && ABSENT(a, b), >= 0)
WRAP_BOTH_WIDTHS(creat, int, AT_FDCWD, a, ABSENT(AT_FDCWD, a), >= 0)
WRAP_BOTH_WIDTHS(fopen, long, AT_FDCWD, a, *(char *)b != 'r' && ABSENT(AT_FDCWD, a), != 0)
WRAP_BOTH_WIDTHS(freopen, long, AT_FDCWD, a, a && *(char *)b != 'r' && ABSENT(AT_FDCWD, a), != 0)
WRAP_BOTH_WIDTHS(mkstemp, int, AT_FDCWD, a, 1, >= 0)
WRAP_BOTH_WIDTHS(mkostemp, int, AT_FDCWD, a, 1, >= 0)
WRAP_BOTH_WIDTHS(mkstemps, int, AT_FDCWD, a, 1, >= 0)
WRAP_BOTH_WIDTHS(mkostemps, int, AT_FDCWD, a, 1, >= 0)
WRAP(mkdtemp, long, AT_FDCWD, a, 1, != 0)
WRAP(mkdir, int, AT_FDCWD, a, 1, == 0)
WRAP(mkdirat, int, a, b, 1, == 0)
WRAP(mkfifo, int, AT_FDCWD, a, 1, == 0)
WRAP(mkfifoat, int, a, b, 1, == 0)
WRAP(symlink, int, AT_FDCWD, b, 1, == 0)
WRAP(symlinkat, int, b, c, 1, == 0)

/*
 * fakeroot exports its constructor under this name, and so would replace Postfix's function of the same name. The
 * first call is the loader's. Any later one goes to the last library that has such a function.
 */
void load_library_symbols(long a, long b, long c)
{
    static int calls;
    struct link_map { void *address; const char *file; void *dynamic; struct link_map *next; };
    void (*meant)(long, long, long) = dlsym(RTLD_NEXT, __func__);

    /* In glibc, a handle is the library's entry in the list of all that are loaded. */
    for (struct link_map *library = calls++ ? dlopen(0, RTLD_LAZY) : 0; library; library = library->next) {
        void *found = dlsym(dlopen(library->file, RTLD_LAZY | RTLD_NOLOAD), __func__);
        if (found && found != load_library_symbols)
            meant = found;
    }
    meant(a, b, c);
}
