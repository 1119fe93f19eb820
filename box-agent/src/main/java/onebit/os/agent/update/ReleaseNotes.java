package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Failure;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import org.apache.commons.lang3.StringUtils;

/** The notes of the version that waits, for its owner to read before the restart. No update fails for want of them. */
record ReleaseNotes(Machine machine) {
    /** {@code folder} has the files that were pushed, and {@code server} is asked otherwise. */
    void keep(ReleaseName release, Checksums sums, Path folder, Optional<ReleaseServer.Folder> server)
            throws IOException {
        var name = release.file(ReleaseName.NOTES);
        try {
            if (sums.files().containsKey(name)) {
                var bytes =
                        server.isPresent() ? server.orElseThrow().read(name) : Staging.readSmall(folder.resolve(name));
                if (Sha256.of(bytes).equals(sums.files().get(name))) {
                    Durable.write(file(), release.version() + "\n" + new String(bytes, UTF_8), Durable.PUBLIC);
                }
            }
        } catch (IOException | Failure e) {
            Journal.info("Version %s comes without its notes: %s".formatted(release.version(), e.getMessage()));
        }
    }

    /** In Markdown. */
    Optional<String> of(String version) throws IOException {
        return Durable.read(file())
                .filter(text -> text.startsWith(version + "\n"))
                .map(text -> StringUtils.substringAfter(text, '\n'));
    }

    private Path file() {
        return machine.state("update/notes");
    }
}
