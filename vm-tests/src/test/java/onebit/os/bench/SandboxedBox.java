package onebit.os.bench;

import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;

/** The image's sshd, agent, gateway and nginx, on this host's own CPU. Every host name in the config leads to it. */
record SandboxedBox(Fixture script, Path sshConfig, URI api, Path modelFile) implements Closeable {
    /** What the box has stored. Its models are named model1, model2 and so on. */
    record Contents(int models, int keys, int daysOfUsage) {}

    static SandboxedBox start(Path image, Contents contents) throws IOException {
        var work = Shared.STORE.scratchFolder();
        var root = ImageRoot.write(work.resolve("root"), image, List.of());
        int sshPort = Vm.freePort(0);
        int apiPort = Vm.freePort(0);
        var config = Shared.write(work.resolve("ssh-config"), """
                HostName 127.0.0.1
                Port %d
                IdentityFile "%2$s/key"
                IdentitiesOnly yes
                UserKnownHostsFile "%2$s/known-hosts"
                StrictHostKeyChecking accept-new
                """.formatted(sshPort, work));

        var shell = Stream.of("unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec");
        var script = Stream.of(Io.resource(SandboxedBox.class, "ssh-box.sh"), "sh");
        var numbers = Stream.of(sshPort, apiPort, contents.models(), contents.keys(), contents.daysOfUsage())
                .map(String::valueOf);
        var command = new RootSandbox(root, work, List.of())
                .command(Stream.of(shell, script, numbers)
                        .flatMap(words -> words)
                        .toArray(String[]::new));
        return new SandboxedBox(
                Fixture.start(command, "the box's services"),
                config,
                URI.create("http://127.0.0.1:" + apiPort),
                root.resolve("usr/share/1bit-os/probe.gguf"));
    }

    String adminKey() {
        return script.firstLine();
    }

    @Override
    public void close() throws IOException {
        script.close();
    }
}
