package onebit.os.agent.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import onebit.os.base.HostCommand;
import org.apache.commons.io.IOUtils;

/** Runs the image's real rollback script on a test box. Each command that changes a file is a step of the power. */
final class RollbackScript {
    private static final Path SCRIPT = Path.of("../overlays/update/usr/libexec/1bit-os/rollback");

    // A rename on FAT first makes an empty file of the new name.
    private static final String COMMANDS = """
            step() { echo "@$*"; read -r answer || kill -9 $$; [ "$answer" = go ]; }
            mkdir() { step write mkdir "$@" && command mkdir "$@"; }
            rm() { step rm "$@" && command rm "$@"; }
            sync() { step sync "$@"; }
            mv() {
                case $2 in efi/*) step rename "$1" && touch "$2" ;; esac
                step mv "$@" && command mv "$@"
            }
            . "$0"
            """;

    private RollbackScript() {}

    static HostCommand.Result run(TestBox box) throws IOException {
        box.write(
                "/etc/os-release", "IMAGE_ID=%s\nIMAGE_VERSION=%s\n".formatted(box.image.name(), box.image.version()));
        box.write("/usr/libexec/1bit-os/forget-default-entry", "#!/bin/sh\necho @forget; read -r _\n");
        Files.setPosixFilePermissions(
                box.path("/usr/libexec/1bit-os/forget-default-entry"), PosixFilePermissions.fromString("rwx------"));
        var builder =
                new ProcessBuilder("sh", "-c", COMMANDS, SCRIPT.toAbsolutePath().toString());
        builder.environment().put("ONEBIT_ROOT", box.path("/").toString());
        var process = builder.start();
        var said = new StringBuilder();
        try (var answers = new PrintStream(process.getOutputStream(), true, UTF_8)) {
            for (String line; (line = process.inputReader(UTF_8).readLine()) != null; ) {
                if (line.startsWith("@")) {
                    answers.println(isAllowed(box, line) ? "go" : "full");
                } else {
                    said.append(line).append('\n');
                }
            }
        } finally {
            process.onExit().join();
        }
        return new HostCommand.Result(
                process.exitValue(),
                said.toString(),
                IOUtils.toString(process.getErrorStream(), UTF_8).strip());
    }

    private static boolean isAllowed(TestBox box, String step) {
        try {
            if (step.equals("@forget")) {
                box.loader.forgetDefaultEntry();
            } else if (step.startsWith("@write") && step.contains("var/")) {
                box.power.write(step);
            } else {
                box.power.step(step);
            }
            return true;
        } catch (IOException _) {
            return false;
        }
    }
}
