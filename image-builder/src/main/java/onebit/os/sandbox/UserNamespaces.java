package onebit.os.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Failed;

/** Finds out, before anything is downloaded, whether this host lets the user make a sandbox. */
public final class UserNamespaces {
    private static final Path SETTINGS = Path.of("/proc/sys");
    private static final List<Switch> SWITCHES = List.of(
            new Switch("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
            new Switch("kernel.unprivileged_userns_clone", "0", "1"),
            new Switch("user.max_user_namespaces", "0", "15000"));

    private record Switch(String name, String refusing, String allowing) {}

    private UserNamespaces() {}

    /**
     * Tries to create a user namespace, and throws a failure with a fix if the host refuses. Returns false if
     * util-linux's unshare is missing, which this needs since a process with threads cannot enter one.
     */
    public static boolean tryOne() throws IOException {
        Process process;
        try {
            process = new ProcessBuilder(
                            "unshare",
                            "--user",
                            "--map-root-user",
                            "--mount",
                            "--net",
                            "--pid",
                            "--fork",
                            "--mount-proc",
                            "true")
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException _) {
            return false;
        }
        var output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.onExit().join().exitValue() != 0) {
            throw refusal(output);
        }
        return true;
    }

    static Failed refusal(String evidence) throws IOException {
        return new Failed(
                "this host refuses the user namespace that builds and VMs run in: " + evidence, fix(SETTINGS));
    }

    static String fix(Path settings) throws IOException {
        for (var setting : SWITCHES) {
            var file = settings.resolve(setting.name().replace('.', '/'));
            if (Files.isReadable(file) && Files.readAllLines(file).contains(setting.refusing())) {
                return "run `sudo sysctl -w %s=%s` (it applies to all users; a line in /etc/sysctl.d keeps it)"
                        .formatted(setting.name(), setting.allowing());
            }
        }
        return "in a container, start it with --privileged; in a chroot, leave it; elsewhere, allow user namespaces";
    }
}
