package onebit.os.box;

import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;
import onebit.os.api.BootRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Text;
import onebit.os.base.TryLater;

/** Restarts a box into the version before, also when its agent is broken or it has none. */
public record Rollback(Box box) {
    /** For a box whose agent cannot be asked. It restarts a moment later, so that ssh can still report success. */
    static final List<String> REBOOT = List.of(
            "systemd-run", "--quiet", "--on-active=1", "--timer-property=AccuracySec=100ms", "systemctl", "reboot");

    private static final int NO_VERSION = 2;

    /** Returns what the box said. */
    public String run() throws IOException {
        try {
            return box.call(new BootRequest.RollBack()).text();
        } catch (Box.HasNoAgent | Failed | TryLater _) {
            // A repeat is harmless: the script rolls back only to a version that is marked good.
            return withoutAgent();
        }
    }

    private String withoutAgent() throws IOException {
        var said = run("/usr/libexec/1bit-os/rollback");
        run(REBOOT.toArray(String[]::new));
        return said;
    }

    private String run(String... command) throws IOException {
        var said = new StringJoiner("\n");
        var result = box.ssh().run(List.of(command), _ -> {}, said::add);
        return switch (result.status()) {
            case 0 -> said.toString();
            case NO_VERSION -> throw new BadInput(result.errors(), BootRequest.RollBack.ONLY_AFTER_AN_UPDATE);
            default ->
                throw new Failed(
                        "%s failed on %s:%s".formatted(command[0], box.host(), Text.tail(result.errors(), 5)),
                        "choose the version in the boot menu, which holding the space bar at the box's start shows");
        };
    }
}
