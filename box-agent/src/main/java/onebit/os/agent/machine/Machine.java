package onebit.os.agent.machine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.base.Json;
import onebit.os.profile.BoxProfile;
import onebit.os.profile.EngineProfile;

/**
 * The box, as far as every part of the agent needs it.
 *
 * @param root the root of the file system, which for a test is a folder
 */
public record Machine(Path root, BoxProfile image, Systemd systemd, Time time) {
    /** With the real systemd and clocks. */
    public static Machine at(Path root) {
        var image = Json.read(root.resolve(BoxProfile.PATH.substring(1)), BoxProfile.class, "an image's profile");
        return new Machine(root, image, new Systemctl(), new RealTime());
    }

    /** For a path as it is on the box, such as /efi/setup. */
    public Path path(String absolute) {
        return root.resolve(absolute.substring(1));
    }

    /** Below /var/lib/1bit, which outlives a restart and is shared with the other slot's version. */
    public Path state(String name) {
        return path("/var/lib/1bit").resolve(name);
    }

    /** Below /run/1bit, which is empty after a restart. */
    public Path run(String name) {
        return path("/run/1bit").resolve(name);
    }

    /** The initrd makes this file for a version that has not been marked good. */
    public boolean isOnTrial() {
        return Files.exists(run("trial"));
    }

    /** The bytes that are free on the data partition. */
    public long freeSpace() throws IOException {
        return Files.getFileStore(path("/var")).getUsableSpace();
    }

    public EngineProfile engine() throws IOException {
        return EngineProfile.parse(Files.readString(path(EngineProfile.PATH)));
    }
}
