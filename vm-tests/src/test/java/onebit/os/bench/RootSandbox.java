package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Lazy;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import org.apache.commons.lang3.StringUtils;

/**
 * Runs a command as the real root, in another root folder. The product's sandbox has one user and no capabilities,
 * which would slow a peer down.
 *
 * @param work is the working folder, at /work
 * @param mounts more of bubblewrap's options
 */
record RootSandbox(Path root, Path work, List<String> mounts) {
    private static final Lazy<Path> PEERS = new Lazy<>(RootSandbox::compiledPeers);

    /** With mkosi and bmaptool, and the host's name servers. */
    static RootSandbox ofPeers(Path work) throws IOException {
        return new RootSandbox(PEERS.get(), work, List.of("--ro-bind", "/etc/resolv.conf", "/etc/resolv.conf"));
    }

    RootSandbox withDevice(String device) {
        return new RootSandbox(
                root,
                work,
                Stream.concat(mounts.stream(), Stream.of("--dev-bind", device, device))
                        .toList());
    }

    ProcessBuilder command(String... command) throws IOException {
        var tools = Shared.PACKAGES.toolbox(Tools.PEER).root();
        var libraries = tools.resolve("usr/lib/x86_64-linux-gnu");
        var words = new ArrayList<Object>(List.of(
                libraries.resolve("ld-linux-x86-64.so.2"),
                "--library-path",
                libraries,
                tools.resolve("usr/bin/bwrap")));
        words.addAll(List.of("--bind", root.resolve("usr"), "/usr", "--ro-bind", root.resolve("etc"), "/etc"));
        words.addAll(List.of("--bind", work, "/work", "--bind", Shared.STORE.scratchFolder(), "/var/tmp"));
        Stream.of("bin", "sbin", "lib", "lib64")
                .forEach(name -> words.addAll(List.of("--symlink", "usr/" + name, "/" + name)));
        words.addAll(List.of(StringUtils.split(
                "--dev /dev --bind /proc /proc --ro-bind /sys /sys --dir /tmp --dir /run --dir /root --dir /home --chdir /work --cap-add ALL --die-with-parent"
                        + " --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /root --setenv LC_ALL C.UTF-8")));
        words.addAll(mounts);
        words.addAll(List.of(command));
        return new ProcessBuilder(words.stream().map(Object::toString).toList());
    }

    // Installing would compile the Python files, and without that each start of a peer is slow.
    private static Path compiledPeers() throws IOException {
        var copy = Shared.STORE.scratchFolder();
        Result.time(new ProcessBuilder(
                "cp", "-a", Shared.PACKAGES.toolbox(Tools.PEER).root() + "/.", copy.toString()));
        Result.time(new RootSandbox(copy, copy, List.of())
                .command("sh", "-c", "python3 -m compileall -q -j 0 /usr/lib/python3*"));
        return copy;
    }
}
