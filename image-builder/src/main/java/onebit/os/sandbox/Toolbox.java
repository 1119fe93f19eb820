package onebit.os.sandbox;

import java.nio.file.Path;
import java.util.List;

/** A folder of unpacked Debian packages, bubblewrap among them. Its tools need nothing of the host but the kernel. */
public record Toolbox(Path root) {
    private static final String LIBRARIES = "usr/lib/x86_64-linux-gnu";

    /** A sandbox whose /usr and /etc are this toolbox's. */
    public Sandbox sandbox() {
        return sandboxOf(root);
    }

    /** A sandbox whose /usr and /etc are those of another root, such as an image's. */
    public Sandbox sandboxOf(Path other) {
        return emptySandbox()
                .readOnly(other.resolve("usr"), "/usr")
                .readOnly(other.resolve("etc"), "/etc")
                .symlink("/bin", "usr/bin")
                .symlink("/sbin", "usr/sbin")
                .symlink("/lib", "usr/lib")
                .symlink("/lib64", "usr/lib64");
    }

    /** A sandbox whose root is an empty file system in memory. */
    public Sandbox emptySandbox() {
        // Run bwrap through the locked dynamic loader, since the host's glibc may be older or missing.
        var libraries = root.resolve(LIBRARIES);
        return new Sandbox(List.of(
                libraries.resolve("ld-linux-x86-64.so.2").toString(),
                "--inhibit-cache",
                "--library-path",
                libraries.toString(),
                root.resolve("usr/bin/bwrap").toString()));
    }
}
