package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Failure;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.ReleaseSummary;
import onebit.os.crypto.Checksums;
import org.apache.commons.lang3.StringUtils;

/** The notes of the waiting version, for the owner to read before the restart. Missing notes never fail an update. */
record ReleaseNotes(Machine machine) {
    /** {@code folder} has the files that were pushed, and {@code server} is asked otherwise. */
    void keep(ReleaseName release, Checksums sums, Path folder, Optional<ReleaseServer.Folder> server)
            throws IOException {
        for (var ending : List.of(ReleaseName.NOTES, ReleaseName.SUMMARY)) {
            var name = release.file(ending);
            try {
                if (sums.files().containsKey(name)) {
                    var bytes = server.isPresent()
                            ? server.orElseThrow().read(name)
                            : Staging.readSmall(folder.resolve(name));
                    if (Sha256.of(bytes).equals(sums.files().get(name))) {
                        DurableFiles.write(
                                file(ending), release.version() + "\n" + new String(bytes, UTF_8), DurableFiles.PUBLIC);
                    }
                }
            } catch (IOException | Failure e) {
                Journal.info(
                        "Version %s comes without its %s: %s".formatted(release.version(), ending, e.getMessage()));
            }
        }
    }

    /** In Markdown. */
    Optional<String> of(String version) throws IOException {
        return read(ReleaseName.NOTES, version);
    }

    /** In one line. */
    Optional<String> summaryOf(String version) throws IOException {
        var json = read(ReleaseName.SUMMARY, version);
        return json.isEmpty()
                ? json
                : ReleaseSummary.parse(json.orElseThrow().getBytes(UTF_8))
                        .seenFrom(machine.image().version());
    }

    private Optional<String> read(String ending, String version) throws IOException {
        return DurableFiles.read(file(ending))
                .filter(text -> text.startsWith(version + "\n"))
                .map(text -> StringUtils.substringAfter(text, '\n'));
    }

    private Path file(String ending) {
        return machine.state("update/" + StringUtils.substringBefore(ending, '.'));
    }
}
