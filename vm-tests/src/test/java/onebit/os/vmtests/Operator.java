package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Task;
import onebit.os.channel.ReleaseName;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.vm.Vm;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.function.Uncheck;
import tools.jackson.databind.JsonNode;

/** Someone who manages a VM with `1bit-os box`, over their own ssh. */
public record Operator(Cli cli, Vm vm) {
    Cli.Result box(Object... arguments) throws IOException {
        return cli.run(command(arguments));
    }

    /** For a command that follows the box through a restart, which the test must let happen. */
    Task<Cli.Result> start(Object... arguments) {
        return Task.start(() -> box(arguments));
    }

    /** Waits for the restart that a command causes, and fails at once if the command ends without one. */
    void awaitRestart(Task<?> command) throws IOException {
        var restart = Task.start(() -> {
            vm.awaitRestart();
            return true;
        });
        while (!restart.finishesWithin(Duration.ofMillis(100))) {
            if (command.finishesWithin(Duration.ZERO)) {
                throw new AssertionError("the command has ended before the restart: " + command.await());
            }
        }
        restart.await();
    }

    Object[] command(Object... arguments) {
        return Stream.concat(Stream.of("box", "-F", vm.ssh().config(), "vm"), Stream.of(arguments))
                .toArray();
    }

    JsonNode status() throws IOException {
        return Json.MAPPER.readTree(box("status", "--json").succeeded().out()).get("vm");
    }

    /** Lets the isolated guest reach one of the test's servers, at a port of its own loopback, until it next stops. */
    void tunnel(int guestPort, FileServer server) throws IOException {
        var ssh = new ProcessBuilder(
                        "ssh",
                        "-F",
                        vm.ssh().config().toString(),
                        "-o",
                        "ExitOnForwardFailure=yes",
                        "-R",
                        "%d:127.0.0.1:%d".formatted(guestPort, server.address().getPort()),
                        "vm",
                        "echo open; cat")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(ssh.inputReader(UTF_8).readLine()).isEqualTo("open");
    }

    /** Waits for a boot to end with no unit failed and this version marked good. It needs SSH alone. */
    void awaitGood(String version) throws IOException {
        awaitGood(vm, new ReleaseName("1bit-os", "stock", version));
    }

    public static void awaitGood(Vm vm, ReleaseName release) throws IOException {
        vm.watching("SSH", () -> {
            until("SSH", () -> vm.ssh().attempt("true").status() == 0);
            return true;
        });
        var state = vm.shell("""
                systemctl is-system-running --wait; . /etc/os-release; ls /efi/EFI/Linux/*_$IMAGE_VERSION*
                systemctl --failed --no-legend""");
        assertThat(state.lines())
                .as(() -> Uncheck.get(() -> vm.shell("journalctl -b -n 80")))
                .containsExactly("running", "/efi/EFI/Linux/%s_%s.efi".formatted(release.name(), release.version()));
    }

    static void until(String what, IOSupplier<Boolean> condition) throws IOException {
        var deadline = Instant.now().plus(Duration.ofMinutes(4));
        while (!condition.get()) {
            assertThat(Instant.now()).as(what).isBefore(deadline);
            Task.sleep(Duration.ofMillis(10));
        }
    }
}
