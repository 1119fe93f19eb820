package onebit.os.debian;

import java.util.List;
import java.util.Locale;

/** The sets of locked tools. Each is unpacked into a folder of its own when it is first needed. */
public enum Tools {
    /** The tools that build an image, other than the image's own dpkg. The initrd is also made from them. */
    BUILD("attr busybox-static dmsetup fakeroot kmod xz-utils"),
    /** The box's Java runtime is extracted from this one package. Its dependencies are not added to the image. */
    JAVA("openjdk-25-jre-headless"),
    /** What compiles owners.c, for the scripts of a definition's own packages. */
    SCRIPTS("gcc"),
    APT("apt debian-archive-keyring dpkg"),
    VM("openssh-client ovmf-generic qemu-system-x86"),
    /** What checks the units in a definition's overlays. */
    UNITS("systemd"),
    /** What `flash` makes a data partition with. */
    DISK("e2fsprogs"),
    /** What signs for Secure Boot, and packs releases. */
    RELEASE("systemd-repart zstd"),
    /** The root in which the hrx engine is compiled. */
    ENGINE("bash binutils ca-certificates cmake coreutils dash findutils g++ gcc git grep gzip libpcre2-dev libssl-dev"
            + " libzstd-dev make mawk ninja-build pkgconf python3 python3-venv sed tar zlib1g-dev"),
    /** What the stock engine's registry is made from. */
    REGISTRY("libllama0 python3 python3-gguf"),
    /** What the benchmark compares against. */
    PEER(
            "apt base-files bash bmaptool ca-certificates coreutils cpio dash debian-archive-keyring dosfstools dpkg erofs-utils"
                    + " diffutils findutils grep gzip kmod libc-bin mawk mkosi mtools sed systemd systemd-boot-tools systemd-repart systemd-ukify tar util-linux xz-utils zstd"),
    /** The reference tools that the project's tests check its formats and scripts against. */
    CHECKS(
            "attr coreutils cpio cron cryptsetup-bin dash dosfstools dpkg erofs-utils fakeroot fdisk grep gpg gpg-agent libc-bin mtools python3-virt-firmware sbsigntool systemd e2fsprogs zstd sed shellcheck systemd-ukify tar util-linux");

    private final String packages;

    Tools(String packages) {
        this.packages = packages;
    }

    public String setName() {
        return name().toLowerCase(Locale.ROOT) + "-tools";
    }

    /** A new lock has these too. They only save time, so a lock without them still works. */
    public List<String> optional() {
        return this == ENGINE ? List.of("ccache") : List.of();
    }

    public List<String> packages() {
        return List.of(("bubblewrap " + packages).split(" "));
    }
}
